// The grid of jobs that an algorithm is checked on.
#include "algorithms/check/check.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "algorithms/check/symbolic_run.hpp"
#include "algorithms/core/operations.hpp"
#include "models/units/errors.hpp"

namespace collsim {
namespace checking {
namespace {

// Every way to fill nodes evenly in blocks, and one of them dealt out in turn.
std::vector<Layout> layouts_for(int ranks) {
  std::vector<Layout> layouts{{.nodes = ranks, .rails = 2}};
  for (int per_node = 2; per_node <= ranks; ++per_node) {
    if (ranks % per_node != 0) continue;
    layouts.push_back(
        {.nodes = ranks / per_node, .ranks_per_node = per_node, .rails = std::min(per_node, 8)});
  }
  if (layouts.size() > 2) {
    const int nodes = layouts[1].ranks_per_node;
    layouts.push_back(
        {.nodes = nodes, .ranks_per_node = ranks / nodes, .cyclic = true, .rails = 3});
  }
  layouts.push_back({.nodes = ranks, .rails = 1});
  return layouts;
}

// Nothing, one element, fewer elements than ranks, an uneven remainder, and more than any likely
// chunk.
std::set<std::uint64_t> counts_for(Operation operation, int rank_count) {
  const auto ranks = static_cast<std::uint64_t>(rank_count);
  constexpr std::uint64_t large = 3'000'017;
  if (operation == Operation::barrier) return {0};
  if (traits_of(operation).blocked) return {0, ranks, 3 * ranks, large / ranks * ranks};
  return {0, 1, ranks - 1, 2 * ranks + ranks / 2 + 1, large};
}

// Each memory, in place and not. Whatever else an algorithm might take for granted changes too.
std::vector<Job> flavours_of(Operation operation) {
  const bool in_place = traits_of(operation).has_in_place;
  std::vector<Job> jobs{{.operation = operation},
                        {.operation = operation,
                         .datatype = Datatype::f64,
                         .op = Op::max,
                         .in_place = in_place,
                         .memory = Memory::gpu}};
  if (!in_place) return jobs;
  jobs.push_back({.operation = operation, .op = Op::min, .memory = Memory::gpu});
  jobs.push_back({.operation = operation, .datatype = Datatype::u8, .in_place = true});
  return jobs;
}

std::vector<Job> jobs_for(Operation operation, int ranks) {
  const std::set<int> roots =
      traits_of(operation).rooted ? std::set{0, ranks / 2, ranks - 1} : std::set{0};
  std::vector<Job> jobs;
  for (const std::uint64_t count : counts_for(operation, ranks)) {
    for (const int root : roots) {
      for (Job job : flavours_of(operation)) {
        job.count = count;
        job.root = root;
        job.offloads.set();
        jobs.push_back(job);
      }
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

std::vector<int> share_of(std::vector<int> ranks, const Variant& variant) {
  constexpr int most_for_every_combination = 12;
  if (std::ranges::count(variant.name(), '=') > 1) {
    std::erase_if(ranks, [](int count) { return count > most_for_every_combination; });
  }
  return ranks;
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
    const CheckResult result = checking::check_variant(variant, checking::share_of(ranks, variant));
    runs += result.runs;
    if (!result.passed) return {false, runs, result.report};
  }
  if (runs == 0) return {false, 0, checking::nothing_checked(variants.front())};
  return {true, runs, {}};
}

}  // namespace collsim
