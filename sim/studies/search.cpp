#include "sim/studies/search.hpp"

#include <cmath>
#include <numeric>
#include <set>

namespace collsim::studies {
namespace {

constexpr double nudge = 0.12;
constexpr double expected_trials = 400;

// A change must gain this much to be worth a line of the file.
double least_gain(double loss) { return 0.001 + 0.003 * loss; }

double offset_of(const Dial& dial) { return dial.base == 0 ? dial.cheapest : 0; }

// Larger jobs say more about still larger ones, and few points of a sweep show the peak rates. A
// point also stands for those of its log that were too dear.
Loss loss_for(const std::vector<Sample>& samples) {
  constexpr double most_stood_for = 6;
  std::map<const logs::Log*, double> taken;
  for (const Sample sample : samples) ++taken[sample.log];
  Loss loss;
  for (const Sample sample : samples) {
    const double stands_for =
        std::min(most_stood_for, static_cast<double>(sample.log->rows.size()) / taken[sample.log]);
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

Search::Search(const Bench& bench, std::vector<Dial> dials, const std::vector<Switch>& switches,
               std::function<void(double)> on_progress)
    : bench_(bench),
      dials_(std::move(dials)),
      on_progress_(std::move(on_progress)),
      loss_(loss_for(bench.samples)),
      slopes_(dials_.size()),
      is_dropped_(dials_.size()) {
  for (const Switch& knob : switches) settings_.push_back({knob});
  Numbers costs;
  for (const Dial& dial : dials_) costs.push_back(dial.base);
  move_to(costs);
}

// The loss starts wide, so that no part of the data is written off while all of it is far away.
void Search::run(std::size_t most_values) {
  for (const double scale : {0.8, 0.35, 0.2}) {
    loss_.scale = scale;
    measure_slopes(true);
    descend(4);
    measure_slopes(false);
    descend(3);
    jump();
  }
  measure_slopes(true);
  descend(3);
  measure_slopes(false);
  drop_weakest(most_values);
  for (const double reach : {2.0, 1.5}) {
    measure_slopes(false);
    descend(reach);
  }
  drop_weakest(most_values);
  descend(1.3);
  digits_ = final_digits;
  move_to(costs_);
}

std::vector<std::size_t> Search::options() const {
  std::vector<std::size_t> chosen;
  for (const Setting& setting : settings_) chosen.push_back(setting.option);
  return chosen;
}

Trial Search::trial_of(const Numbers& costs, const std::vector<std::size_t>& options,
                       Scope scope) const {
  Trial trial{{}, scope};
  for (std::size_t index = 0; index < dials_.size(); ++index) {
    if (costs[index] != dials_[index].base)
      trial.assignments.emplace_back(key_of(dials_[index].param),
                                     dials_[index].text(costs[index], digits_));
  }
  for (std::size_t index = 0; index < settings_.size(); ++index) {
    if (options[index] != 0)
      trial.assignments.emplace_back(settings_[index].knob.key,
                                     settings_[index].knob.options[options[index]]);
  }
  return trial;
}

std::vector<Numbers> Search::predict(const std::vector<Trial>& trials) {
  const double start =
      std::exchange(progress_, progress_ + static_cast<double>(trials.size()) / expected_trials);
  return bench_.run(trials, predicted_,
                    [&](double part) { on_progress_(std::lerp(start, progress_, part)); });
}

void Search::move_to(Numbers costs) {
  predicted_ = predict({trial_of(costs, options())}).front();
  costs_ = std::move(costs);
}

void Search::measure_slopes(bool of_all) {
  std::vector<Trial> trials;
  std::vector<std::pair<std::size_t, double>> steps;
  for (std::size_t index = 0; index < dials_.size(); ++index) {
    if (is_dropped_[index] || (!of_all && slopes_[index].empty())) continue;
    const double step = nudge * (costs_[index] + offset_of(dials_[index]));
    Numbers costs = costs_;
    costs[index] += step;
    trials.push_back(trial_of(costs, options(), dials_[index].scope));
    steps.emplace_back(index, step);
  }
  std::vector<Numbers> results = predict(trials);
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
  for (std::size_t index = 0; const Dial& dial : dials_) {
    const double offset = offset_of(dial);
    const double now = costs_[index];
    const double least = dial.is_rated && !beats_ratings_ ? dial.base : dial.least;
    // From nothing, a step may go anywhere.
    const double most = now == 0 ? dial.most : std::min(dial.most, (now + offset) * reach - offset);
    result.variables.push_back({now, dial.base, offset,
                                std::min(now, std::max(least, (now + offset) / reach - offset)),
                                std::max(now, most), slopes_[index]});
    if (is_dropped_[index++])
      result.variables.back().least = result.variables.back().most = dial.base;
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

std::vector<Search::Jump> Search::jumps() const {
  std::vector<Jump> all;
  for (std::size_t index = 0; index < dials_.size(); ++index) {
    const Dial& dial = dials_[index];
    if (!slopes_[index].empty() || is_dropped_[index]) continue;
    const double from = std::max(costs_[index], dial.cheapest);
    for (const double part : {0.3, 0.55, 0.8}) {
      all.push_back({costs_, options(), index});
      all.back().costs[index] = from * std::pow(dial.most / from, part);
    }
    if (costs_[index] == dial.base) continue;
    all.push_back({costs_, options(), index});
    all.back().costs[index] = dial.base;
  }
  for (std::size_t index = 0; index < settings_.size(); ++index) {
    for (std::size_t option = 0; option < settings_[index].knob.options.size(); ++option) {
      if (option == settings_[index].option) continue;
      all.push_back({costs_, options(), dials_.size() + index});
      all.back().options[index] = option;
    }
  }
  return all;
}

// Each jump is judged by the loss that the dials could reach from it. The best are taken one at a
// time, for as long as each still gains.
void Search::jump() {
  const auto reachable_from = [&](const Numbers& predicted) {
    Surrogate there = surrogate(3);
    there.predicted = predicted;
    return there.solve().loss;
  };
  const std::vector<Jump> all = jumps();
  std::vector<Trial> trials;
  for (const Jump& each : all) {
    trials.push_back(trial_of(each.costs, each.options,
                              each.knob < dials_.size()
                                  ? dials_[each.knob].scope
                                  : settings_[each.knob - dials_.size()].knob.scope));
  }
  const std::vector<Numbers> results = predict(trials);
  std::vector<std::pair<double, std::size_t>> ranking;
  for (Setting& setting : settings_) setting.changes.assign(predicted_.size(), 0);
  for (std::size_t at = 0; at < all.size(); ++at) {
    ranking.emplace_back(reachable_from(results[at]), at);
    if (const std::size_t dial = all[at].knob; dial < dials_.size()) {
      // Its jumps come in order, so the farthest decides.
      is_dropped_[dial] = results[at] == predicted_ && costs_[dial] == dials_[dial].base;
      continue;
    }
    Numbers& changes = settings_[all[at].knob - dials_.size()].changes;
    for (std::size_t row = 0; row < changes.size(); ++row)
      changes[row] = std::max(changes[row], std::abs(results[at][row] - predicted_[row]));
  }
  std::ranges::sort(ranking);

  const double before = reachable_from(predicted_);
  double best = before;
  std::set<std::size_t> moved;
  for (const auto& [loss, at] : ranking) {
    const std::size_t knob = all[at].knob;
    Numbers costs = costs_;
    std::vector<std::size_t> chosen = options();
    const bool is_return =
        knob < dials_.size()
            ? (costs[knob] = all[at].costs[knob]) == dials_[knob].base
            : (chosen[knob - dials_.size()] = all[at].options[knob - dials_.size()]) == 0;
    const double needed = is_return ? -least_gain(best) / 2 : least_gain(best);
    if (loss > before - needed || !moved.insert(knob).second) continue;
    Numbers result = predict({trial_of(costs, chosen)}).front();
    const double reached = reachable_from(result);
    if (reached > best - needed) continue;
    best = reached;
    predicted_ = std::move(result);
    costs_ = std::move(costs);
    for (std::size_t index = 0; index < chosen.size(); ++index)
      settings_[index].option = chosen[index];
  }
}

// Returns dials to their bases, the least missed first, with the others fitted again each time.
void Search::drop_weakest(std::size_t most_values) {
  constexpr double reach = 2;
  auto values = static_cast<std::size_t>(std::ranges::count_if(settings_, [](const Setting& each) {
    return each.option != 0 || each.knob.options.front() == "auto";
  }));
  for (std::size_t index = 0; index < dials_.size(); ++index) {
    if (slopes_[index].empty() && costs_[index] == dials_[index].base) is_dropped_[index] = true;
    if (!is_dropped_[index]) ++values;
  }
  Surrogate::Solution present = surrogate(reach).solve();
  for (;; --values) {
    std::optional<std::pair<std::size_t, Surrogate::Solution>> weakest;
    for (std::size_t index = 0; index < dials_.size(); ++index) {
      if (is_dropped_[index]) continue;
      is_dropped_[index] = true;
      Surrogate::Solution without = surrogate(reach).solve();
      is_dropped_[index] = false;
      if (!weakest || without.loss + without.pull < weakest->second.loss + weakest->second.pull)
        weakest.emplace(index, std::move(without));
    }
    if (!weakest ||
        (values <= most_values && weakest->second.loss > present.loss + least_gain(present.loss)))
      break;
    is_dropped_[weakest->first] = true;
    present = std::move(weakest->second);
  }
  move_to(present.values);
}

}  // namespace collsim::studies
