#include "algorithms/check/check.hpp"

#include <algorithm>
#include <numeric>

#include "algorithms/check/symbolic_run.hpp"
#include "algorithms/core/operations.hpp"
#include "models/base/errors.hpp"

namespace collsim {
namespace checking {
namespace {

// Returns the number of runs.
int run_trial(const Variant& variant, const Trial& trial) {
  int runs = 0;
  for (const Layout& layout : trial.layouts) {
    const Job job = job_on(trial, layout);
    if (!variant.refusal(job).empty()) continue;
    ++runs;
    if (!run_symbolically(variant, job, layout).layout_mattered || trial.stops_at_first) break;
  }
  return runs;
}

void require_checkable(int ranks) {
  if (ranks < 1 || ranks > max_checked_ranks) {
    throw InputError("cannot check {} ranks: the limits are 1 and {}.", ranks, max_checked_ranks);
  }
}

}  // namespace

CheckResult check_variant(const Variant& variant, const std::vector<int>& ranks, Depth depth,
                          const std::function<void()>& after_each_count) {
  CheckResult result;
  try {
    for (const int rank_count : ranks) {
      require_checkable(rank_count);
      for (const Trial& trial : trials_for(variant, rank_count, depth))
        result.runs += run_trial(variant, trial);
      if (after_each_count) after_each_count();
    }
  } catch (const RunError& fault) {
    result.passed = false;
    result.report = fault.what();
  }
  return result;
}

std::vector<int> rank_counts_for(std::vector<int> ranks, const Variant& variant) {
  constexpr int max_for_every_combination = 12;
  if (std::ranges::count(variant.name(), '=') > 1) {
    std::erase_if(ranks, [](int count) { return count > max_for_every_combination; });
  }
  return ranks;
}

void verify(const Variant& variant, const Job& job, const Layout& layout) {
  if (job.ranks() > max_checked_ranks) {
    throw InputError(
        "{} cannot be checked on {} ranks, past the limit of {}.\n  --unchecked runs it all the "
        "same.",
        variant.title(), job.ranks(), max_checked_ranks);
  }
  run_symbolically(variant, job, layout);
}

std::string nothing_checked(const Variant& variant) {
  return fmt::format("{} refused every job, so nothing was checked.", variant.title());
}

}  // namespace checking

CheckResult check(const Algorithm& algorithm, int fewest_ranks, int max_ranks) {
  checking::require_checkable(fewest_ranks);
  checking::require_checkable(max_ranks);
  std::vector<int> ranks(static_cast<std::size_t>(std::max(0, max_ranks - fewest_ranks + 1)));
  std::iota(ranks.begin(), ranks.end(), fewest_ranks);
  const std::vector<Variant> variants = variants_of(algorithm);
  int runs = 0;
  for (const Variant& variant : variants) {
    const CheckResult result = checking::check_variant(
        variant, checking::rank_counts_for(ranks, variant), checking::Depth::every_combination);
    runs += result.runs;
    if (!result.passed) return {false, runs, result.report};
  }
  if (runs == 0) return {false, 0, checking::nothing_checked(variants.front())};
  return {true, runs, {}};
}

}  // namespace collsim
