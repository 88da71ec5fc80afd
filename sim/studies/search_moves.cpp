// The search's jumps: changes of an option or a value whose effect the slopes cannot predict.
#include <cmath>
#include <set>

#include "sim/studies/evidence.hpp"
#include "sim/studies/search.hpp"

namespace collsim::studies {
namespace {

// A change must lower the loss by this much to be worth a line in the fitted file.
double min_gain(double loss) { return 0.001 + 0.003 * loss; }

}  // namespace

void Search::add_options(std::size_t setting, std::vector<Jump>& moves) const {
  for (std::size_t option = 0; option < settings_[setting].param.options.size(); ++option) {
    if (option != settings_[setting].option)
      moves.push_back({.is_discrete = true, .param = setting, .option = option});
  }
}

std::vector<Search::Jump> Search::library_moves() const {
  std::vector<Jump> moves;
  for (std::size_t index = 0; index < settings_.size(); ++index) {
    if (settings_[index].param.chooses_algorithms) add_options(index, moves);
  }
  return moves;
}

std::vector<Search::Jump> Search::exploring_moves() const {
  std::vector<Jump> moves;
  for (std::size_t index = 0; index < continuous_.size(); ++index) {
    if (!slopes_[index].empty() || is_dropped_[index]) continue;
    const ContinuousParam& continuous = continuous_[index];
    const double from = std::max(values_[index], continuous.physical_min);
    for (const double part : {0.3, 0.55, 0.8})
      moves.push_back({.param = index, .cost = from * std::pow(continuous.max / from, part)});
  }
  for (std::size_t index = 0; index < settings_.size(); ++index) {
    if (settings_[index].rare_evidence.empty()) add_options(index, moves);
  }
  return moves;
}

std::vector<Search::Jump> Search::reset_moves() const {
  std::vector<Jump> moves;
  for (std::size_t index = 0; index < continuous_.size(); ++index) {
    if (values_[index] != continuous_[index].base)
      moves.push_back({.param = index, .cost = continuous_[index].base});
  }
  for (std::size_t index = 0; index < settings_.size(); ++index) {
    if (settings_[index].option != 0 && settings_[index].rare_evidence.empty())
      moves.push_back({.is_discrete = true, .param = index});
  }
  return moves;
}

bool Search::is_reset(const Jump& move) const {
  return move.is_discrete ? move.option == 0 : move.cost == continuous_[move.param].base;
}

Trial Search::trial_of(const Jump& move) const {
  Numbers costs = values_;
  std::vector<std::size_t> chosen = options();
  if (move.is_discrete) {
    chosen[move.param] = move.option;
  } else {
    costs[move.param] = move.cost;
  }
  return trial_of(
      costs, chosen,
      move.is_discrete ? settings_[move.param].param.scope : continuous_[move.param].scope);
}

double Search::loss_after_refit(const Numbers& predicted, double max_factor,
                                const Jump* move) const {
  Surrogate there = surrogate(max_factor);
  there.predicted = predicted;
  if (move != nullptr && !move->is_discrete) there.variables[move->param].slopes.clear();
  return there.solve().loss;
}

void Search::note_effect(const Jump& move, const Numbers& result) {
  if (!move.is_discrete) {
    // A parameter's moves come in order of distance, so the farthest decides whether it is dropped.
    is_dropped_[move.param] =
        result == predicted_ && values_[move.param] == continuous_[move.param].base;
    return;
  }
  Numbers& changes = settings_[move.param].changes;
  changes.resize(result.size());
  for (std::size_t row = 0; row < changes.size(); ++row)
    changes[row] = std::max(changes[row], std::abs(result[row] - predicted_[row]));
}

// Each move is judged by the loss after refitting the continuous parameters. The best moves are
// taken one at a time, while each still lowers the loss. A reset to the base value is taken even if
// it raises the loss a little.
bool Search::try_moves(const std::vector<Jump>& moves, double max_factor) {
  std::vector<Trial> trials;
  trials.reserve(moves.size());
  for (const Jump& each : moves) trials.push_back(trial_of(each));
  const std::vector<Numbers> results = predict(trials, true);
  std::vector<std::pair<double, std::size_t>> ranking;
  for (std::size_t at = 0; at < moves.size(); ++at) {
    note_effect(moves[at], results[at]);
    ranking.emplace_back(loss_after_refit(results[at], max_factor, &moves[at]), at);
  }
  std::ranges::sort(ranking);

  const double before = loss_after_refit(predicted_, max_factor, nullptr);
  double best = before;
  std::set<std::pair<bool, std::size_t>> tried;
  for (const auto& [loss, at] : ranking) {
    const Jump& each = moves[at];
    const double needed = is_reset(each) ? -min_gain(best) / 2 : min_gain(best);
    if (loss > before - needed || !tried.emplace(each.is_discrete, each.param).second) continue;
    Numbers result = best == before ? results[at] : predict({trial_of(each)}).front();
    const double reached = loss_after_refit(result, max_factor, &each);
    if (reached > best - needed) continue;
    best = reached;
    predicted_ = std::move(result);
    if (each.is_discrete) {
      settings_[each.param].option = each.option;
    } else {
      values_[each.param] = each.cost;
      is_dropped_[each.param] = is_reset(each);
    }
  }
  return best != before;
}

// A cheap sample stands in for costly ones only under the algorithms with which their ratio was
// found. So libraries are judged on the cheap samples alone, and the ratios are then found again.
void Search::choose_library() {
  const std::vector<Jump> moves = library_moves();
  if (moves.empty()) return;
  std::vector<Compared> cheap;
  cheap.reserve(predicted_.size());
  for (const Sample sample : objective_.samples)
    cheap.push_back({sample, predicted_[cheap.size()]});
  loss_.terms = terms_for(cheap, objective_.samples);
  if (try_moves(moves, 8)) {
    compare_all();
  } else {
    loss_.terms = terms_for(all_rows_, objective_.samples);
  }
  // Before the values are fitted, a small gain may only make up for their errors.
  for (const Jump& move : library_moves()) try_on_rare_samples(move, 0.5);
  if (predicted_ != predicted_at_slopes_) measure_slopes(true);
}

// The cheap samples may include none of the few that a threshold of the library decides.
void Search::try_on_rare_samples(const Jump& move, double min_share) {
  constexpr std::size_t rarity = 10;
  const Assignments assignments = trial_of(move).assignments;
  const auto before = objective_.algorithms(all_samples_, assignments_for(values_));
  const auto after = objective_.algorithms(all_samples_, assignments);
  std::vector<Sample> changed;
  for (std::size_t row = 0; row < before.size(); ++row) {
    if (before[row] != after[row]) changed.push_back(all_samples_[row]);
  }
  if (changed.empty() || changed.size() * rarity > all_samples_.size()) return;

  const std::vector<Compared> results = objective_.compare(changed, assignments);
  std::vector<Compared> rows = all_rows_;
  for (std::size_t row = 0, next = 0; row < rows.size(); ++row) {
    if (before[row] != after[row]) rows[row] = results[next++];
  }
  const Loss loss{terms_for(all_rows_, all_samples_), loss_.scale};
  const double present = loss(predictions_in(all_rows_));
  if (loss(predictions_in(rows)) > present - std::max(min_gain(present), min_share * present))
    return;
  settings_[move.param].option = move.option;
  settings_[move.param].rare_evidence = std::move(changed);
  all_rows_ = std::move(rows);
  loss_.terms = terms_for(all_rows_, objective_.samples);
  move_to(values_);
}

// Parameters that only compensate for each other cannot be reset one at a time, so this resets the
// weaker ones together. True if that halves the loss.
bool Search::keep_strongest() {
  std::vector<std::pair<double, std::size_t>> effects;
  for (std::size_t index = 0; index < continuous_.size(); ++index) {
    if (values_[index] == continuous_[index].base) continue;
    double effect = 0;
    for (std::size_t row = 0; row < slopes_[index].size(); ++row)
      effect += std::abs(slopes_[index][row] * (values_[index] - continuous_[index].base)) /
                predicted_[row];
    effects.emplace_back(effect, index);
  }
  std::ranges::sort(effects);
  std::vector<Numbers> candidates;
  std::vector<Trial> trials;
  Numbers costs = values_;
  for (const auto& [effect, index] : effects) {
    costs[index] = continuous_[index].base;
    candidates.push_back(costs);
    trials.push_back(trial_of(costs, options()));
  }
  const std::vector<Numbers> results = predict(trials);
  const auto best = std::ranges::min_element(results, {}, std::cref(loss_));
  if (best == results.end() || loss_(*best) >= loss_(predicted_) / 2) return false;
  predicted_ = *best;
  values_ = candidates[static_cast<std::size_t>(best - results.begin())];
  for (std::size_t index = 0; index < continuous_.size(); ++index)
    is_dropped_[index] = values_[index] == continuous_[index].base;
  return true;
}

// Resets parameters to their base values, the least useful first, and refits the others each time.
void Search::drop_weakest(std::size_t max_values) {
  constexpr double max_factor = 2;
  auto values = static_cast<std::size_t>(std::ranges::count_if(settings_, [](const Setting& each) {
    return each.option != 0 || each.param.options.front() == "auto";
  }));
  for (std::size_t index = 0; index < continuous_.size(); ++index) {
    if (slopes_[index].empty() && values_[index] == continuous_[index].base)
      is_dropped_[index] = true;
    if (!is_dropped_[index]) ++values;
  }
  Surrogate::Solution present = surrogate(max_factor).solve();
  for (;; --values) {
    std::optional<std::pair<std::size_t, Surrogate::Solution>> weakest;
    for (std::size_t index = 0; index < continuous_.size(); ++index) {
      if (is_dropped_[index]) continue;
      is_dropped_[index] = true;
      Surrogate::Solution without = surrogate(max_factor).solve();
      is_dropped_[index] = false;
      if (!weakest ||
          without.loss + without.penalty < weakest->second.loss + weakest->second.penalty)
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
