#include "sim/studies/calibration.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sim/studies/parts.hpp"
#include "sim/studies/search.hpp"

namespace collsim::studies {
namespace {

// A sample is evidence for a parameter if doubling the parameter moves its prediction by this
// share.
constexpr double min_evidence = 0.02;
constexpr std::size_t min_points_per_value = 5;
// Fewer points cannot stand for the others: the fit would blame any part that moves them.
constexpr std::size_t min_cheap_points = 3;

std::vector<Sample> moved_by(const Numbers& changes, double size, const Search& search) {
  std::vector<std::pair<double, std::size_t>> effects;
  for (std::size_t row = 0; row < changes.size(); ++row) {
    const double effect = std::abs(changes[row]) * size / search.predicted()[row];
    if (effect > min_evidence) effects.emplace_back(-effect, row);
  }
  std::ranges::sort(effects);
  std::vector<Sample> samples;
  samples.reserve(effects.size());
  for (const auto& [effect, row] : effects) samples.push_back(search.samples()[row]);
  return samples;
}

void report_continuous(const Search& search, Calibration& result) {
  const Surrogate surrogate = search.surrogate();
  std::vector<std::size_t> fitted;
  for (std::size_t index = 0; index < search.continuous_params().size(); ++index) {
    if (surrogate.variables[index].now != search.continuous_params()[index].base)
      fitted.push_back(index);
  }
  for (std::size_t index = 0; const ContinuousParam& continuous : search.continuous_params()) {
    const Surrogate::Variable& variable = surrogate.variables[index];
    const std::string_view key = key_of(continuous.param);
    const double size = variable.now > 0 ? std::max(variable.now, continuous.base)
                                         : std::sqrt(continuous.physical_min * continuous.max);
    std::vector<Sample> evidence = moved_by(variable.slopes, size, search);
    if (variable.now != continuous.base) {
      result.values.push_back(
          {key, continuous.text(variable.now, Search::final_digits),
           continuous.text(continuous.base, Search::final_digits), std::move(evidence),
           variable.now < 1.01 * continuous.min || variable.now > 0.99 * continuous.max});
    } else {
      // This parameter may have mattered at the base values, until a fitted limit hid its effect.
      const bool is_hidden = evidence.empty();
      const Numbers& slopes = is_hidden ? search.slopes_at_base(index) : variable.slopes;
      const auto [nearest, own_part] = surrogate.collinearity_of(slopes, fitted);
      if (nearest >= 0 && own_part < (is_hidden ? 0.5 : 0.1) &&
          !moved_by(slopes, size, search).empty()) {
        result.undetermined.push_back(
            {key, key_of(search.continuous_params()[static_cast<std::size_t>(nearest)].param)});
      } else if (is_hidden) {
        result.undetermined.push_back({key, {}});
      } else {
        result.kept.push_back(key);
      }
    }
    ++index;
  }
}

void report_discrete(const Search& search, Calibration& result) {
  for (const Search::Setting& setting : search.settings()) {
    const DiscreteParam& param = setting.param;
    std::vector<Sample> evidence = setting.rare_evidence.empty()
                                       ? moved_by(setting.changes, 1, search)
                                       : setting.rare_evidence;
    const std::string& text = param.options[setting.option];
    // The choice of a library is always recorded.
    if (setting.option != 0 || text == "auto") {
      result.values.push_back({param.key, text == "auto" ? std::string(default_mpi) : text,
                               param.options.front(), std::move(evidence)});
    } else if (evidence.empty()) {
      result.undetermined.push_back({param.key, {}});
    } else {
      result.kept.push_back(param.key);
    }
  }
}

// A fit matches a faulty cluster as readily as a healthy one, so a part that it makes much slower
// gets a warning. The part is called sick only if no other fit does without it.
void warn_of_slow_parts(const Search& search, const std::vector<OtherFit>& fits,
                        const Diagnostics& diagnostics) {
  for (std::size_t index = 0; const ContinuousParam& param : search.continuous_params()) {
    const double cost = search.values()[index++];
    const Part* part = part_with(key_of(param.param));
    if (part == nullptr || part->sick_from == 0 || param.base == 0 ||
        cost < part->sick_from * param.base)
      continue;
    // A value that the user only estimated was no promise.
    const System::Entry* stated = search.objective().base.find(part->key);
    if (stated != nullptr && !stated->from_preset && stated->origin.starts_with("Estimate"))
      continue;
    // A value may also have been bent only to make up for small errors of the model.
    const Numbers predicted =
        search.objective()
            .run({search.trial_with(index - 1, param.base)}, search.predicted())
            .front();
    if (search.loss()(predicted) < 2 * search.loss()(search.predicted())) continue;
    Names rivals;
    for (const OtherFit& fit : fits) {
      if (fit.resets(part->key)) rivals.push_back(fit.blamed());
    }
    const std::string finding =
        fmt::format("{} fits {}, not {}", part->key, param.text(cost, Search::final_digits),
                    param.text(param.base, Search::final_digits));
    diagnostics.warn(
        rivals.empty()
            ? fmt::format("{}, and no other part explains the logs. If the base system is right, "
                          "the cluster is sick: check {}.",
                          finding, part->name)
            : fmt::format(
                  "{}. The logs do not single out {}, as a change of {} matches them as well.",
                  finding, part->name, fmt::join(rivals, " or ")));
  }
}

}  // namespace

Calibration calibrate(const LogSet& set, double budget, const Diagnostics& diagnostics) {
  const int jobs = workers_for_trials(set.workers);
  const Cluster& base = *set.cluster;
  const Registry& registry = set.catalogue.registry;
  set.catalogue.verify(LogPoints(base, registry, set.samples, {}).points(), jobs);
  diagnostics.note("fitting takes some minutes on two cores. A lower --budget is quicker.");
  std::vector<Sample> cheap = cheap_samples(base, registry, set.samples, budget, set.method);
  if (cheap.size() < std::min(min_cheap_points, set.samples.size()))
    cheap = cheap_samples_by_trial(base, registry, set.samples, budget, set.method, jobs);
  const Objective objective{base.system(), registry, std::move(cheap), jobs, set.method};
  if (objective.samples.empty())
    throw InputError(
        "no point takes as few as {:g} messages to simulate.\n  Raise --budget, or add logs of "
        "smaller jobs.",
        budget);
  Search search(objective, set.samples, continuous_params_for(base, objective.samples),
                discrete_params_for(base, objective.samples),
                std::bind_front(&Diagnostics::progress, &diagnostics));
  Calibration result;
  result.before = spread_of(search.all_rows());
  search.run(max_fitted_values);
  result.after = spread_of(search.all_rows());
  result.disturbed = disturbed_jobs(search.all_rows());
  const std::vector<OtherFit> fits = other_fits_of(search);
  result.uncertainty = uncertainty_of(search, fits);
  report_discrete(search, result);
  report_continuous(search, result);

  if (objective.samples.size() < min_points_per_value * result.values.size()) {
    diagnostics.warn(fmt::format(
        "the fit has {}, but rests on only {}. {}.", counted(result.values.size(), "value"),
        counted(objective.samples.size(), "point"),
        objective.samples.size() < set.samples.size() ? "Raise --budget" : "Measure more jobs"));
  }
  warn_of_slow_parts(search, fits, diagnostics);
  if (result.after.median > 0.2) {
    diagnostics.warn(
        fmt::format("the fit is poor: its median error is {:.0f}%. Check the base system and the "
                    "logs' layouts; `collsim compare` shows where it misses.",
                    100 * result.after.median));
  }
  return result;
}

}  // namespace collsim::studies
