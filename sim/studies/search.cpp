#include "sim/studies/search.hpp"

#include <cmath>

#include "sim/studies/evidence.hpp"

namespace collsim::studies {
namespace {

constexpr double finite_step = 0.12;
constexpr double typical_stages = 16;

bool is_on_one_node(Sample sample) { return sample.row->job.nodes == 1; }

Spread spread_on_one_node(std::vector<Compared> rows) {
  std::erase_if(rows, [](const Compared& row) { return !is_on_one_node(row.sample); });
  return spread_of(rows);
}

}  // namespace

Search::Search(const Objective& objective, std::span<const Sample> all_samples,
               std::vector<ContinuousParam> continuous_params,
               const std::vector<DiscreteParam>& discrete_params,
               std::function<void(double)> on_progress)
    : objective_(objective),
      continuous_(std::move(continuous_params)),
      on_progress_(std::move(on_progress)),
      all_samples_(all_samples),
      slopes_(continuous_.size()),
      is_dropped_(continuous_.size()) {
  for (const DiscreteParam& param : discrete_params) settings_.push_back({param});
  Numbers costs;
  for (const ContinuousParam& continuous : continuous_) costs.push_back(continuous.base);
  move_to(costs);
  compare_all();
}

void Search::compare_all() {
  all_rows_ = objective_.compare(all_samples_, trial_of(values_, options()).assignments);
  loss_.terms = terms_for(all_rows_, objective_.samples);
}

// The loss's scale starts large, so that no sample counts as an outlier while all errors are large.
// The library is chosen first, or the continuous parameters would compensate for a wrong library.
// Coarse to fine: each stage takes smaller steps, and the loss scale narrows.
void Search::run(std::size_t max_values) {
  struct Stage {
    double max_factor;  // by which its first step may change a value
    double next_loss_scale;
  };
  constexpr std::array<Stage, 3> stages{{{16, 0.35}, {4, 0.2}, {4, 0.2}}};
  constexpr double first_loss_scale = 0.8;

  const Numbers all_at_base = predictions_in(all_rows_);
  const Spread node_at_base = spread_on_one_node(all_rows_);
  loss_.scale = first_loss_scale;
  measure_slopes(true);
  first_slopes_ = slopes_;
  choose_library();
  for (const Stage& stage : stages) {
    descend(stage.max_factor);
    refresh_slopes();
    descend(3);
    try_moves(exploring_moves(), 3);
    loss_.scale = stage.next_loss_scale;
    // The expensive samples are simulated only once on the way, when the values are nearly final.
    if (&stage == &stages[1]) {
      compare_all();
      for (const Jump& move : library_moves()) try_on_rare_samples(move, 0);
    }
    measure_slopes(true);
  }
  converge();
  drop_weakest(max_values);
  converge();
  if (try_moves(reset_moves(), 3)) converge();
  if (keep_strongest()) converge();
  drop_weakest(max_values);
  descend(1.3);
  round_values();
  // Errors of the model between nodes can outweigh the few runs that measure the node directly.
  constexpr double max_growth_of_error = 0.05;
  if (spread_on_one_node(all_rows_).median > node_at_base.median + max_growth_of_error) {
    reset_node_params();
    converge();
    drop_weakest(max_values);
    round_values();
  }
  backtrack_if_worse_than(all_at_base);
}

void Search::round_values() {
  digits_ = final_digits;
  move_to(values_);
  compare_all();
}

// Returns to the base, for good, every value that moves a run on one node.
void Search::reset_node_params() {
  Numbers costs = values_;
  for (std::size_t index = 0; index < continuous_.size(); ++index) {
    const auto moves_node = [&](const Numbers& slopes) {
      for (std::size_t row = 0; row < slopes.size(); ++row) {
        if (slopes[row] != 0 && is_on_one_node(samples()[row])) return true;
      }
      return false;
    };
    if (!moves_node(slopes_[index]) && !moves_node(first_slopes_[index])) continue;
    is_dropped_[index] = true;
    costs[index] = continuous_[index].base;
  }
  digits_ = search_digits;
  move_to(std::move(costs));
  compare_all();
}

// An expensive sample may respond to a value quite unlike the cheap one that stands for it, so that
// the fit is in truth worse than the base. It then takes only the best part of its step.
void Search::backtrack_if_worse_than(const Numbers& all_at_base) {
  const Loss true_loss{terms_for(all_rows_, all_samples_), loss_.scale};
  double least = true_loss(predictions_in(all_rows_));
  if (least <= true_loss(all_at_base)) return;
  const Numbers fitted = values_;
  for (const double part : {0.0, 0.125, 0.25, 0.5}) {
    Numbers costs;
    for (const ContinuousParam& continuous : continuous_)
      costs.push_back(std::lerp(continuous.base, fitted[costs.size()], part));
    std::vector<Compared> rows = objective_.compare(all_samples_, assignments_for(costs));
    const double loss = true_loss(predictions_in(rows));
    if (loss >= least) continue;
    least = loss;
    all_rows_ = std::move(rows);
    move_to(std::move(costs));
  }
  loss_.terms = terms_for(all_rows_, objective_.samples);
  refresh_slopes();
}

void Search::converge() {
  constexpr int max_steps = 8;
  for (int step = 0; step < max_steps; ++step) {
    const double before = loss_(predicted_);
    refresh_slopes();
    descend(2);
    if (loss_(predicted_) >= 0.97 * before) break;
  }
  refresh_slopes();
}

std::vector<std::size_t> Search::options() const {
  std::vector<std::size_t> chosen;
  chosen.reserve(settings_.size());
  for (const Setting& setting : settings_) chosen.push_back(setting.option);
  return chosen;
}

Trial Search::trial_of(const Numbers& costs, const std::vector<std::size_t>& options,
                       Scope scope) const {
  Trial trial{{}, scope};
  for (std::size_t index = 0; index < continuous_.size(); ++index) {
    if (costs[index] != continuous_[index].base)
      trial.assignments.emplace_back(key_of(continuous_[index].param),
                                     continuous_[index].text(costs[index], digits_));
  }
  for (std::size_t index = 0; index < settings_.size(); ++index) {
    if (options[index] != 0)
      trial.assignments.emplace_back(settings_[index].param.key,
                                     settings_[index].param.options[options[index]]);
  }
  return trial;
}

// A batch with a trial for each parameter is a stage, which is the unit of the progress report.
std::vector<Numbers> Search::predict(const std::vector<Trial>& trials, bool is_stage) {
  const int before = std::exchange(stages_done_, stages_done_ + (is_stage ? 1 : 0));
  return objective_.run(trials, predicted_, [&](double part) {
    on_progress_(std::lerp(before, stages_done_, part) / typical_stages);
  });
}

void Search::move_to(Numbers costs) {
  predicted_ = predict({trial_of(costs, options())}).front();
  values_ = std::move(costs);
}

void Search::refresh_slopes() {
  if (predicted_ != predicted_at_slopes_) measure_slopes(false);
}

void Search::measure_slopes(bool of_all) {
  predicted_at_slopes_ = predicted_;
  std::vector<Trial> trials;
  std::vector<std::pair<std::size_t, double>> steps;
  for (std::size_t index = 0; index < continuous_.size(); ++index) {
    if (is_dropped_[index] || (!of_all && slopes_[index].empty())) continue;
    const double step = finite_step * (values_[index] + continuous_[index].offset());
    trials.push_back(trial_with(index, values_[index] + step));
    steps.emplace_back(index, step);
  }
  std::vector<Numbers> results = predict(trials, true);
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const auto [index, step] = steps[at];
    Numbers& slopes = slopes_[index] = std::move(results[at]);
    for (std::size_t row = 0; row < slopes.size(); ++row) {
      // A larger change means that the algorithm or the order of events changed. Such a jump is not
      // a slope, so it is clamped.
      const double max = predicted_[row] * finite_step;
      slopes[row] = std::clamp(slopes[row] - predicted_[row], -max, max) / step;
    }
    if (std::ranges::all_of(slopes, [](double slope) { return slope == 0; })) slopes.clear();
  }
}

Surrogate Search::surrogate(double max_factor) const {
  Surrogate result{&loss_, predicted_, {}};
  for (std::size_t index = 0; const ContinuousParam& continuous : continuous_) {
    const double offset = continuous.offset();
    const double now = values_[index];
    const double min =
        continuous.is_from_datasheet && !may_exceed_datasheet_ ? continuous.base : continuous.min;
    // A factor cannot limit a step from 0.
    const double max =
        now == 0 ? continuous.max : std::min(continuous.max, (now + offset) * max_factor - offset);
    result.variables.push_back({now, continuous.base, offset,
                                std::min(now, std::max(min, (now + offset) / max_factor - offset)),
                                std::max(now, max), slopes_[index]});
    if (is_dropped_[index++])
      result.variables.back().min = result.variables.back().max = continuous.base;
  }
  return result;
}

void Search::descend(double max_factor) {
  Surrogate::Solution best = surrogate(max_factor).solve();

  // Cables may be fitted above their datasheet rate only if that halves the loss.
  if (!std::exchange(may_exceed_datasheet_, true)) {
    Surrogate::Solution beyond = surrogate(max_factor).solve();
    may_exceed_datasheet_ = beyond.loss < best.loss / 2;
    if (may_exceed_datasheet_) best = std::move(beyond);
  }
  // The slopes hold only while the critical paths stay the same, so a failed step is retried
  // shorter.
  const double before = loss_(predicted_);
  for (int tries = 0; tries < 3 && loss_(predicted_) == before; ++tries) {
    const std::vector<Numbers> candidates{
        tries == 0 ? best.values : surrogate(max_factor).solve().values,
        surrogate(std::sqrt(max_factor)).solve().values};
    const std::vector<Numbers> results =
        predict({trial_of(candidates[0], options()), trial_of(candidates[1], options())});
    for (std::size_t at = 0; at < results.size(); ++at) {
      if (loss_(results[at]) >= loss_(predicted_)) continue;
      predicted_ = results[at];
      values_ = candidates[at];
    }
    max_factor = std::pow(max_factor, 0.25);
  }
}

}  // namespace collsim::studies
