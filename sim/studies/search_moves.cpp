// The moves of a search that are not along slopes.
#include <cmath>
#include <set>

#include "sim/studies/search.hpp"

namespace collsim::studies {
namespace {

// A change must gain this much to be worth a line of the file.
double min_gain(double loss) { return 0.001 + 0.003 * loss; }

}  // namespace

void Search::add_options(std::size_t setting, std::vector<DiscreteMove>& jumps) const {
  for (std::size_t option = 0; option < settings_[setting].knob.options.size(); ++option) {
    if (option != settings_[setting].option)
      jumps.push_back({.is_discrete = true, .knob = setting, .option = option});
  }
}

std::vector<Search::DiscreteMove> Search::library_jumps() const {
  std::vector<DiscreteMove> jumps;
  for (std::size_t index = 0; index < settings_.size(); ++index) {
    if (settings_[index].knob.chooses_algorithms) add_options(index, jumps);
  }
  return jumps;
}

std::vector<Search::DiscreteMove> Search::exploring_jumps() const {
  std::vector<DiscreteMove> jumps;
  for (std::size_t index = 0; index < continuous_.size(); ++index) {
    if (!slopes_[index].empty() || is_dropped_[index]) continue;
    const ContinuousParam& continuous = continuous_[index];
    const double from = std::max(costs_[index], continuous.cheapest);
    for (const double part : {0.3, 0.55, 0.8})
      jumps.push_back({.knob = index, .cost = from * std::pow(continuous.most / from, part)});
  }
  for (std::size_t index = 0; index < settings_.size(); ++index) add_options(index, jumps);
  return jumps;
}

std::vector<Search::DiscreteMove> Search::returns() const {
  std::vector<DiscreteMove> jumps;
  for (std::size_t index = 0; index < continuous_.size(); ++index) {
    if (costs_[index] != continuous_[index].base)
      jumps.push_back({.knob = index, .cost = continuous_[index].base});
  }
  for (std::size_t index = 0; index < settings_.size(); ++index) {
    if (settings_[index].option != 0) jumps.push_back({.is_discrete = true, .knob = index});
  }
  return jumps;
}

bool Search::is_return(const DiscreteMove& jump) const {
  return jump.is_discrete ? jump.option == 0 : jump.cost == continuous_[jump.knob].base;
}

Trial Search::trial_of(const DiscreteMove& jump) const {
  Numbers costs = costs_;
  std::vector<std::size_t> chosen = options();
  if (jump.is_discrete) {
    chosen[jump.knob] = jump.option;
  } else {
    costs[jump.knob] = jump.cost;
  }
  return trial_of(
      costs, chosen,
      jump.is_discrete ? settings_[jump.knob].knob.scope : continuous_[jump.knob].scope);
}

double Search::reachable(const Numbers& predicted, double reach, const DiscreteMove* jump) const {
  Surrogate there = surrogate(reach);
  there.predicted = predicted;
  if (jump != nullptr && !jump->is_discrete) there.variables[jump->knob].slopes.clear();
  return there.solve().loss;
}

void Search::note_effect(const DiscreteMove& jump, const Numbers& result) {
  if (!jump.is_discrete) {
    // A dial's jumps come in order, so the farthest decides.
    is_dropped_[jump.knob] =
        result == predicted_ && costs_[jump.knob] == continuous_[jump.knob].base;
    return;
  }
  Numbers& changes = settings_[jump.knob].changes;
  changes.resize(result.size());
  for (std::size_t row = 0; row < changes.size(); ++row)
    changes[row] = std::max(changes[row], std::abs(result[row] - predicted_[row]));
}

// Each jump is judged by the loss that the dials could reach from it. The best are taken one at a
// time, for as long as each still gains; a return to the base need only lose little.
bool Search::jump(const std::vector<DiscreteMove>& jumps, double reach) {
  std::vector<Trial> trials;
  trials.reserve(jumps.size());
  for (const DiscreteMove& each : jumps) trials.push_back(trial_of(each));
  const std::vector<Numbers> results = predict(trials, true);
  std::vector<std::pair<double, std::size_t>> ranking;
  for (std::size_t at = 0; at < jumps.size(); ++at) {
    note_effect(jumps[at], results[at]);
    ranking.emplace_back(reachable(results[at], reach, &jumps[at]), at);
  }
  std::ranges::sort(ranking);

  const double before = reachable(predicted_, reach, nullptr);
  double best = before;
  std::set<std::pair<bool, std::size_t>> tried;
  for (const auto& [loss, at] : ranking) {
    const DiscreteMove& each = jumps[at];
    const double needed = is_return(each) ? -min_gain(best) / 2 : min_gain(best);
    if (loss > before - needed || !tried.emplace(each.is_discrete, each.knob).second) continue;
    Numbers result = best == before ? results[at] : predict({trial_of(each)}).front();
    const double reached = reachable(result, reach, &each);
    if (reached > best - needed) continue;
    best = reached;
    predicted_ = std::move(result);
    if (each.is_discrete) {
      settings_[each.knob].option = each.option;
    } else {
      costs_[each.knob] = each.cost;
      is_dropped_[each.knob] = is_return(each);
    }
  }
  return best != before;
}

// Dials that only make up for each other cannot return one at a time, so this tries all the weaker
// ones together. True if that halves the loss.
bool Search::keep_strongest() {
  std::vector<std::pair<double, std::size_t>> effects;
  for (std::size_t index = 0; index < continuous_.size(); ++index) {
    if (costs_[index] == continuous_[index].base) continue;
    double effect = 0;
    for (std::size_t row = 0; row < slopes_[index].size(); ++row)
      effect += std::abs(slopes_[index][row] * (costs_[index] - continuous_[index].base)) /
                predicted_[row];
    effects.emplace_back(effect, index);
  }
  std::ranges::sort(effects);
  std::vector<Numbers> candidates;
  std::vector<Trial> trials;
  Numbers costs = costs_;
  for (const auto& [effect, index] : effects) {
    costs[index] = continuous_[index].base;
    candidates.push_back(costs);
    trials.push_back(trial_of(costs, options()));
  }
  const std::vector<Numbers> results = predict(trials);
  const auto best = std::ranges::min_element(results, {}, std::cref(loss_));
  if (best == results.end() || loss_(*best) >= loss_(predicted_) / 2) return false;
  predicted_ = *best;
  costs_ = candidates[static_cast<std::size_t>(best - results.begin())];
  for (std::size_t index = 0; index < continuous_.size(); ++index)
    is_dropped_[index] = costs_[index] == continuous_[index].base;
  return true;
}

// Returns dials to their bases, the least missed first, with the others fitted again each time.
void Search::drop_weakest(std::size_t max_values) {
  constexpr double reach = 2;
  auto values = static_cast<std::size_t>(std::ranges::count_if(settings_, [](const Setting& each) {
    return each.option != 0 || each.knob.options.front() == "auto";
  }));
  for (std::size_t index = 0; index < continuous_.size(); ++index) {
    if (slopes_[index].empty() && costs_[index] == continuous_[index].base)
      is_dropped_[index] = true;
    if (!is_dropped_[index]) ++values;
  }
  Surrogate::Solution present = surrogate(reach).solve();
  for (;; --values) {
    std::optional<std::pair<std::size_t, Surrogate::Solution>> weakest;
    for (std::size_t index = 0; index < continuous_.size(); ++index) {
      if (is_dropped_[index]) continue;
      is_dropped_[index] = true;
      Surrogate::Solution without = surrogate(reach).solve();
      is_dropped_[index] = false;
      if (!weakest || without.loss + without.pull < weakest->second.loss + weakest->second.pull)
        weakest.emplace(index, std::move(without));
    }
    if (!weakest ||
        (values <= max_values && weakest->second.loss > present.loss + min_gain(present.loss)))
      break;
    is_dropped_[weakest->first] = true;
    present = std::move(weakest->second);
  }
  move_to(present.values);
}

}  // namespace collsim::studies
