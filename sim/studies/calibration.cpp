#include "sim/studies/calibration.hpp"

#include <cmath>

#include "sim/studies/search.hpp"

namespace collsim::studies {
namespace {

// Of a prediction, for a change of a parameter by its own size.
constexpr double least_evidence = 0.02;

Spread spread_with(const std::vector<Sample>& samples, const Numbers& predicted) {
  std::vector<Compared> rows;
  rows.reserve(samples.size());
  for (std::size_t row = 0; row < samples.size(); ++row)
    rows.push_back({samples[row], predicted[row]});
  return spread_of(rows);
}

std::vector<Sample> moved_by(const Numbers& changes, double size, const Search& search) {
  std::vector<std::pair<double, std::size_t>> effects;
  for (std::size_t row = 0; row < changes.size(); ++row) {
    const double effect = std::abs(changes[row]) * size / search.predicted()[row];
    if (effect > least_evidence) effects.emplace_back(-effect, row);
  }
  std::ranges::sort(effects);
  std::vector<Sample> samples;
  samples.reserve(effects.size());
  for (const auto& [effect, row] : effects) samples.push_back(search.samples()[row]);
  return samples;
}

void report_dials(const Search& search, Calibration& result) {
  const Surrogate surrogate = search.surrogate();
  std::vector<std::size_t> fitted;
  for (std::size_t index = 0; index < search.dials().size(); ++index) {
    if (surrogate.variables[index].now != search.dials()[index].base) fitted.push_back(index);
  }
  for (std::size_t index = 0; const Dial& dial : search.dials()) {
    const Surrogate::Variable& variable = surrogate.variables[index];
    const std::string_view key = key_of(dial.param);
    const double size =
        variable.now > 0 ? std::max(variable.now, dial.base) : std::sqrt(dial.cheapest * dial.most);
    std::vector<Sample> evidence = moved_by(variable.slopes, size, search);
    if (variable.now != dial.base) {
      result.values.push_back(
          {key, dial.text(variable.now, Search::final_digits),
           dial.text(dial.base, Search::final_digits), std::move(evidence),
           variable.now < 1.01 * dial.least || variable.now > 0.99 * dial.most});
    } else {
      // A fitted limit may hide one that bound at first.
      const bool is_hidden = evidence.empty();
      const Numbers& slopes = is_hidden ? search.slopes_at_base(index) : variable.slopes;
      const auto [nearest, own_part] = surrogate.likeness_of(slopes, fitted);
      if (nearest >= 0 && own_part < (is_hidden ? 0.5 : 0.1) &&
          !moved_by(slopes, size, search).empty()) {
        result.undetermined.push_back(
            {key, key_of(search.dials()[static_cast<std::size_t>(nearest)].param)});
      } else if (is_hidden) {
        result.undetermined.push_back({key, {}});
      } else {
        result.kept.push_back(key);
      }
    }
    ++index;
  }
}

void report_switches(const Search& search, Calibration& result) {
  for (const Search::Setting& setting : search.settings()) {
    const Switch& knob = setting.knob;
    std::vector<Sample> evidence = moved_by(setting.changes, 1, search);
    const std::string& text = knob.options[setting.option];
    // The choice of a library is always recorded.
    if (setting.option != 0 || text == "auto") {
      result.values.push_back({knob.key, text == "auto" ? std::string(usual_mpi) : text,
                               knob.options.front(), std::move(evidence)});
    } else if (evidence.empty()) {
      result.undetermined.push_back({knob.key, {}});
    } else {
      result.kept.push_back(knob.key);
    }
  }
}

}  // namespace

Calibration calibrate(const CalibrationRequest& request) {
  const Bench bench{
      request.base.system(), request.registry,
      cheap_samples(request.base, request.registry, request.samples, request.messages),
      request.jobs};
  if (bench.samples.empty())
    throw InputError(
        "no point takes as few as {:g} messages to simulate.\n  Raise --budget, or add logs of "
        "smaller jobs.",
        request.messages);
  Search search(bench, dials_for(request.base, bench.samples),
                switches_for(request.base, bench.samples), request.on_progress);
  Calibration result;
  result.before = spread_with(bench.samples, search.predicted());
  search.run(most_fitted_values);
  result.after = spread_with(bench.samples, search.predicted());
  report_switches(search, result);
  report_dials(search, result);
  return result;
}

}  // namespace collsim::studies
