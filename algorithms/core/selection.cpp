#include "algorithms/core/selection.hpp"

#include <algorithm>

#include "algorithms/core/operations.hpp"
#include "models/units/errors.hpp"

namespace collsim {
namespace {

using detail::MachineSummary;

// The earlier variant wins a tie, so that rounding does not decide.
const Variant& cheapest(const std::vector<Variant>& variants, const Job& job,
                        const MachineSummary& machine) {
  const Variant* best = &variants.front();
  double least = MachineSummary::unlimited;
  for (const Variant& variant : variants) {
    const std::optional<Cost> cost = estimate(variant, job, machine);
    if (cost && cost->seconds < least * (1 - 1e-9)) {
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

}  // namespace

std::optional<Cost> estimate(const Variant& variant, const Job& job,
                             const MachineSummary& machine) {
  if (!variant.algorithm->cost) return std::nullopt;
  return variant.cost(CostModel(machine, job), static_cast<double>(job.bytes()));
}

std::vector<Variant> select(const Registry& registry, std::string_view wanted, const Job& job,
                            const MachineSummary& machine) {
  const std::string word = lowercase(wanted);
  if (word == "auto" || word == "all") {
    std::vector<Variant> able = best_of_each(registry, job, machine);
    if (word == "auto") std::erase_if(able, [](const Variant& v) { return !v.algorithm->cost; });
    if (able.empty()) {
      throw InputError("no {} algorithm can serve {}.", name_of(job.operation), describe(job));
    }
    if (word == "all") return able;
    return {cheapest(able, job, machine)};
  }

  const Variant variant =
      reading("--algorithm", [&] { return registry.find(job.operation, wanted); });
  const std::string refusal = variant.refusal(job);
  if (refusal.empty()) return {variant};
  Names able;
  for (const Variant& other : best_of_each(registry, job, machine)) {
    able.push_back(other.algorithm->name);
  }
  throw InputError("{} cannot serve {}: {}.\n  These can: {}.", variant.title(), describe(job),
                   refusal, able.empty() ? "none" : join(able));
}

}  // namespace collsim
