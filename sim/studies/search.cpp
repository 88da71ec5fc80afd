#include "sim/studies/search.hpp"

#include <cmath>
#include <numeric>

namespace collsim::studies {
namespace {

constexpr double nudge = 0.12;
constexpr double typical_stages = 16;

double offset_of(const ContinuousParam& continuous) {
  return continuous.base == 0 ? continuous.cheapest : 0;
}

// Larger jobs say more about still larger ones, and few points of a sweep show the peak rates. A
// point also stands for those of its log that were too dear.
Loss loss_for(const std::vector<Sample>& samples) {
  constexpr double max_stood_for = 6;
  std::map<const logs::Log*, double> taken;
  for (const Sample sample : samples) ++taken[sample.log];
  Loss loss;
  for (const Sample sample : samples) {
    const double stands_for =
        std::min(max_stood_for, static_cast<double>(sample.log->rows.size()) / taken[sample.log]);
    loss.measured.push_back(sample.row->seconds);
    loss.weights.push_back(
        stands_for * (1 + std::log2(sample.row->job.nodes)) *
        (1 + std::log2(1 + static_cast<double>(sample.row->bytes) / 0x1p20) / 3));
  }
  const double total = std::accumulate(loss.weights.begin(), loss.weights.end(), 0.0);
  for (double& weight : loss.weights) weight /= total;
  return loss;
}

}  // namespace

Search::Search(const Objective& objective, std::vector<ContinuousParam> continuous_params,
               const std::vector<DiscreteParam>& discrete_params,
               std::function<void(double)> on_progress)
    : objective_(objective),
      continuous_(std::move(continuous_params)),
      on_progress_(std::move(on_progress)),
      loss_(loss_for(objective.samples)),
      slopes_(continuous_.size()),
      is_dropped_(continuous_.size()) {
  for (const DiscreteParam& knob : discrete_params) settings_.push_back({knob});
  Numbers costs;
  for (const ContinuousParam& continuous : continuous_) costs.push_back(continuous.base);
  move_to(costs);
}

// The loss starts wide, so that no part of the data is written off while all of it is far away. The
// library comes first, or the dials would make up for the wrong one.
void Search::run(std::size_t max_values) {
  loss_.scale = 0.8;
  measure_slopes(true);
  first_slopes_ = slopes_;
  if (jump(library_jumps(), 8)) measure_slopes(true);
  for (const auto& [reach, next_scale] : {std::pair(16.0, 0.35), {4.0, 0.2}, {4.0, 0.2}}) {
    descend(reach);
    refresh_slopes();
    descend(3);
    jump(exploring_jumps(), 3);
    loss_.scale = next_scale;
    measure_slopes(true);
  }
  converge();
  drop_weakest(max_values);
  converge();
  if (jump(returns(), 3)) converge();
  if (keep_strongest()) converge();
  drop_weakest(max_values);
  descend(1.3);
  digits_ = final_digits;
  move_to(costs_);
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
      trial.assignments.emplace_back(settings_[index].knob.key,
                                     settings_[index].knob.options[options[index]]);
  }
  return trial;
}

// A stage is a batch with a trial for each of several knobs.
std::vector<Numbers> Search::predict(const std::vector<Trial>& trials, bool is_stage) {
  const int before = std::exchange(stages_done_, stages_done_ + (is_stage ? 1 : 0));
  return objective_.run(trials, predicted_, [&](double part) {
    on_progress_(std::lerp(before, stages_done_, part) / typical_stages);
  });
}

void Search::move_to(Numbers costs) {
  predicted_ = predict({trial_of(costs, options())}).front();
  costs_ = std::move(costs);
}

void Search::refresh_slopes() {
  if (predicted_ != sloped_at_) measure_slopes(false);
}

void Search::measure_slopes(bool of_all) {
  sloped_at_ = predicted_;
  std::vector<Trial> trials;
  std::vector<std::pair<std::size_t, double>> steps;
  for (std::size_t index = 0; index < continuous_.size(); ++index) {
    if (is_dropped_[index] || (!of_all && slopes_[index].empty())) continue;
    const double step = nudge * (costs_[index] + offset_of(continuous_[index]));
    Numbers costs = costs_;
    costs[index] += step;
    trials.push_back(trial_of(costs, options(), continuous_[index].scope));
    steps.emplace_back(index, step);
  }
  std::vector<Numbers> results = predict(trials, true);
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const auto [index, step] = steps[at];
    Numbers& slopes = slopes_[index] = std::move(results[at]);
    for (std::size_t row = 0; row < slopes.size(); ++row) {
      // Beyond this, the algorithm or the order of some events has changed.
      const double most = predicted_[row] * nudge;
      slopes[row] = std::clamp(slopes[row] - predicted_[row], -most, most) / step;
    }
    if (std::ranges::all_of(slopes, [](double slope) { return slope == 0; })) slopes.clear();
  }
}

Surrogate Search::surrogate(double reach) const {
  Surrogate result{&loss_, predicted_, {}};
  for (std::size_t index = 0; const ContinuousParam& continuous : continuous_) {
    const double offset = offset_of(continuous);
    const double now = costs_[index];
    const double least =
        continuous.is_rated && !beats_ratings_ ? continuous.base : continuous.least;
    // From nothing, a step may go anywhere.
    const double most =
        now == 0 ? continuous.most : std::min(continuous.most, (now + offset) * reach - offset);
    result.variables.push_back({now, continuous.base, offset,
                                std::min(now, std::max(least, (now + offset) / reach - offset)),
                                std::max(now, most), slopes_[index]});
    if (is_dropped_[index++])
      result.variables.back().least = result.variables.back().most = continuous.base;
  }
  return result;
}

void Search::descend(double reach) {
  Surrogate::Solution best = surrogate(reach).solve();

  // The base's cables are taken to be faster than it says only if nothing else will do.
  if (!std::exchange(beats_ratings_, true)) {
    Surrogate::Solution beyond = surrogate(reach).solve();
    beats_ratings_ = beyond.loss < best.loss / 2;
    if (beats_ratings_) best = std::move(beyond);
  }
  // Critical paths change on the way, so a step that fails is tried shorter.
  const double before = loss_(predicted_);
  for (int tries = 0; tries < 3 && loss_(predicted_) == before; ++tries) {
    const std::vector<Numbers> candidates{
        tries == 0 ? best.values : surrogate(reach).solve().values,
        surrogate(std::sqrt(reach)).solve().values};
    const std::vector<Numbers> results =
        predict({trial_of(candidates[0], options()), trial_of(candidates[1], options())});
    for (std::size_t at = 0; at < results.size(); ++at) {
      if (loss_(results[at]) >= loss_(predicted_)) continue;
      predicted_ = results[at];
      costs_ = candidates[at];
    }
    reach = std::pow(reach, 0.25);
  }
}

}  // namespace collsim::studies
