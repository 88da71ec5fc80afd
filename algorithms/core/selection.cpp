#include "algorithms/core/selection.hpp"

#include <algorithm>

#include "algorithms/core/operations.hpp"
#include "models/base/errors.hpp"

namespace collsim {
namespace {

using detail::MachineSummary;

// Cost formulas are no more accurate than this, so the earlier variant wins a near tie.
constexpr double tie = 0.03;
// On more ranks, the cost model flatters an all_at_once algorithm, as it ignores blocking in
// switches.
constexpr int max_ranks_at_once = 32;
// On more ranks, such an algorithm is too slow to simulate on trial.
constexpr int max_ranks_simulated_at_once = 256;

constexpr std::size_t max_promising = 6;
// A formula is seldom wrong by more than this factor, relative to another.
constexpr double max_formula_error = 4;
// A rival with more messages than this, and far more than the first, is not worth the wait.
constexpr double max_messages_on_trial = 3e7;
// Unpromising variants are tried too, as long as they are quick to simulate.
constexpr double messages_to_spare = 1e4;

const Variant& cheapest(const std::vector<Variant>& variants, const Job& job,
                        const MachineSummary& machine) {
  const Variant* best = &variants.front();
  double least = MachineSummary::unlimited;
  for (const Variant& variant : variants) {
    const std::optional<Cost> cost = estimate(variant, job, machine);
    if (cost && cost->seconds < least * (1 - tie)) {
      best = &variant;
      least = cost->seconds;
    }
  }
  return *best;
}

std::vector<Variant> best_of_each(const Registry& registry, const Job& job,
                                  const MachineSummary& machine) {
  std::vector<Variant> best;
  for (const Algorithm* algorithm : registry.algorithms(job.operation)) {
    std::vector<Variant> able = variants_of(*algorithm);
    std::erase_if(able, [&](const Variant& variant) { return !variant.refusal(job).empty(); });
    if (!able.empty()) best.push_back(cheapest(able, job, machine));
  }
  return best;
}

std::vector<Variant> candidates_for_auto(const Registry& registry, const Job& job,
                                         const MachineSummary& machine, int max_ranks) {
  std::vector<Variant> able = best_of_each(registry, job, machine);
  std::erase_if(able, [&](const Variant& variant) {
    return !has_estimate(variant) || (variant.algorithm->all_at_once && job.ranks() > max_ranks);
  });
  return able;
}

}  // namespace

bool has_estimate(const Variant& variant) {
  return !variant.involves([](const Algorithm& algorithm) { return !algorithm.cost; });
}

std::optional<Cost> estimate(const Variant& variant, const Job& job,
                             const MachineSummary& machine) {
  if (!has_estimate(variant)) return std::nullopt;
  return variant.cost(CostModel(machine, job), static_cast<double>(job.bytes()));
}

std::vector<Variant> select(const Registry& registry, std::string_view wanted, const Job& job,
                            const MachineSummary& machine) {
  const std::string word = lowercase(wanted);
  if (word == "auto" || word == "all") {
    std::vector<Variant> able =
        word == "all" ? best_of_each(registry, job, machine)
                      : candidates_for_auto(registry, job, machine, max_ranks_at_once);
    if (able.empty()) {
      throw InputError("no {} algorithm can serve {}.", name_of(job.operation), describe(job));
    }
    if (word == "all") return able;
    return {cheapest(able, job, machine)};
  }

  const Variant variant =
      reading("--algorithm", [&] { return registry.find(job.operation, wanted); });
  require_able(registry, variant, job, machine);
  return {variant};
}

std::vector<Variant> shortlist(const Registry& registry, const Job& job,
                               const MachineSummary& machine) {
  std::vector<Variant> able =
      candidates_for_auto(registry, job, machine, max_ranks_simulated_at_once);
  const auto cost_of = [&](const Variant& variant) {
    return estimate(variant, job, machine).value_or(Cost{});
  };
  std::vector<Variant> best = select(registry, "auto", job, machine);
  const Cost first = cost_of(best.front());
  std::erase_if(able,
                [&](const Variant& each) { return each.algorithm == best.front().algorithm; });
  for (double messages = 0; !able.empty();) {
    const auto next = able.begin() + (&cheapest(able, job, machine) - able.data());
    const Cost cost = cost_of(*next);
    const bool is_promising = best.size() < max_promising &&
                              cost.seconds <= max_formula_error * first.seconds &&
                              cost.messages <= std::max(max_messages_on_trial, 2 * first.messages);
    if (is_promising) {
      best.push_back(*next);
    } else if (messages + cost.messages <= messages_to_spare) {
      best.push_back(*next);
      messages += cost.messages;
    }
    able.erase(next);
  }
  return best;
}

Job rounded_for(const Variant& variant, Job job) {
  job.count -= job.count % variant.algorithm->granule;
  return job;
}

void require_able(const Registry& registry, const Variant& variant, const Job& job,
                  const MachineSummary& machine) {
  const std::string refusal = variant.refusal(rounded_for(variant, job));
  if (refusal.empty()) return;
  Names able;
  for (const Variant& other : best_of_each(registry, job, machine)) {
    able.push_back(other.algorithm->name);
  }
  throw InputError("{} cannot serve {}: {}.\n  These can: {}.", variant.title(), describe(job),
                   refusal, able.empty() ? "none" : join(able));
}

}  // namespace collsim
