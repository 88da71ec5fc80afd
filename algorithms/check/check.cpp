// The grid of jobs that an algorithm is checked on.
#include "algorithms/check/check.hpp"

#include <numeric>
#include <set>

#include "algorithms/check/symbolic_run.hpp"
#include "algorithms/core/operations.hpp"
#include "models/units/errors.hpp"

namespace collsim {
namespace checking {
namespace {

// One rank per node; one node; and the most lopsided split each way, in blocks and dealt out.
std::vector<Layout> layouts_for(int ranks) {
  std::vector<Layout> layouts{{.nodes = ranks}};
  layouts.push_back({.nodes = 1, .ranks_per_node = ranks, .rails = 2});
  int factor = 2;
  while (factor < ranks && ranks % factor != 0) ++factor;
  if (factor < ranks) {
    layouts.push_back({.nodes = ranks / factor, .ranks_per_node = factor, .rails = 2});
    layouts.push_back(
        {.nodes = factor, .ranks_per_node = ranks / factor, .cyclic = true, .rails = 3});
  }
  return layouts;
}

// Nothing, one element, fewer elements than ranks, an uneven remainder, and a large vector.
std::set<std::uint64_t> counts_for(Operation operation, int rank_count) {
  const auto ranks = static_cast<std::uint64_t>(rank_count);
  constexpr std::uint64_t large = 100'003;
  if (operation == Operation::barrier) return {0};
  if (traits_of(operation).blocked) return {0, ranks, 3 * ranks, large / ranks * ranks};
  return {0, 1, ranks - 1, 2 * ranks + ranks / 2 + 1, large};
}

std::vector<Job> jobs_for(Operation operation, int ranks) {
  const OperationTraits& traits = traits_of(operation);
  const std::set<int> roots = traits.rooted ? std::set{0, ranks / 2, ranks - 1} : std::set{0};
  std::vector<Job> jobs;
  for (const std::uint64_t count : counts_for(operation, ranks)) {
    for (const int root : roots) {
      jobs.push_back({.operation = operation, .count = count, .root = root});
      if (!traits.has_in_place) continue;
      // Whatever an algorithm might wrongly take for granted changes here too.
      jobs.push_back({.operation = operation,
                      .count = count,
                      .datatype = Datatype::f64,
                      .op = Op::max,
                      .root = root,
                      .in_place = true,
                      .memory = Memory::gpu});
    }
  }
  return jobs;
}

// Returns the number of runs.
int check_on_each_layout(const Variant& variant, Job job, int ranks) {
  int runs = 0;
  for (const Layout& layout : layouts_for(ranks)) {
    job.nodes = layout.nodes;
    job.ranks_per_node = layout.ranks_per_node;
    if (!variant.refusal(job).empty()) continue;
    ++runs;
    if (!run_symbolically(variant, job, layout).layout_mattered) break;
  }
  return runs;
}

void require_checkable(int ranks) {
  if (ranks < 1 || ranks > most_checked_ranks) {
    throw InputError("cannot check {} ranks: the limits are 1 and {}.", ranks, most_checked_ranks);
  }
}

}  // namespace

CheckResult check_variant(const Variant& variant, const std::vector<int>& ranks,
                          const std::function<void()>& after_each_count) {
  CheckResult result;
  try {
    for (const int rank_count : ranks) {
      require_checkable(rank_count);
      for (const Job& job : jobs_for(variant.algorithm->operation, rank_count)) {
        result.runs += check_on_each_layout(variant, job, rank_count);
      }
      if (after_each_count) after_each_count();
    }
  } catch (const RunError& fault) {
    result.passed = false;
    result.report = fault.what();
  }
  return result;
}

std::string nothing_checked(const Variant& variant) {
  return fmt::format("{} refused every job, so nothing was checked.", variant.title());
}

}  // namespace checking

CheckResult check(const Algorithm& algorithm, int fewest_ranks, int most_ranks) {
  checking::require_checkable(fewest_ranks);
  checking::require_checkable(most_ranks);
  std::vector<int> ranks(static_cast<std::size_t>(std::max(0, most_ranks - fewest_ranks + 1)));
  std::iota(ranks.begin(), ranks.end(), fewest_ranks);
  const std::vector<Variant> variants = variants_of(algorithm);
  int runs = 0;
  for (const Variant& variant : variants) {
    const CheckResult result = checking::check_variant(variant, ranks);
    runs += result.runs;
    if (!result.passed) return {false, runs, result.report};
  }
  if (runs == 0) return {false, 0, checking::nothing_checked(variants.front())};
  return {true, runs, {}};
}

}  // namespace collsim
