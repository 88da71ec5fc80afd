#include "algorithms/check/grid.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "algorithms/core/counts.hpp"
#include "algorithms/core/operations.hpp"
#include "algorithms/core/routing.hpp"
#include "models/base/hash.hpp"

namespace collsim::checking {
namespace {

constexpr int max_ranks_for_every_combination = 4;

// Every even block placement, and one cyclic placement.
// An even number of nodes fills a torus, in reverse order if it is no multiple of 8. An odd number
// lies in dragonfly groups of three.
Layout on_torus_or_dragonfly(int nodes) {
  detail::FabricPositions fabric;
  if (nodes % 2 == 0)
    fabric.torus = nodes % 16 == 0 ? std::vector{4, 2, nodes / 8} : std::vector{nodes / 2, 2};
  for (int node = 0; node < nodes; ++node) {
    const int on_torus = nodes % 8 == 0 ? node : nodes - 1 - node;
    fabric.of_node.push_back(nodes % 2 == 0 ? on_torus : node / 3);
  }
  return {.nodes = nodes, .rails = 3, .fabric = std::make_shared<detail::FabricPositions>(fabric)};
}

std::vector<Layout> layouts_for(int ranks) {
  std::vector<Layout> layouts{{.nodes = ranks, .rails = 2}};
  for (int per_node = 2; per_node <= ranks; ++per_node) {
    if (ranks % per_node != 0) continue;
    layouts.push_back({.nodes = ranks / per_node,
                       .ranks_per_node = per_node,
                       .rails = std::min(per_node, 8),
                       .nodes_per_domain = 2,
                       .has_pxn = per_node % 2 == 0});
  }
  if (layouts.size() > 2) {
    const int nodes = layouts[1].ranks_per_node;
    layouts.push_back(
        {.nodes = nodes, .ranks_per_node = ranks / nodes, .cyclic = true, .rails = 3});
  }
  layouts.push_back({.nodes = ranks, .rails = 1});
  if (ranks >= 4) layouts.push_back(on_torus_or_dragonfly(ranks));
  return layouts;
}

// Nodes of 3, 2 and 5 consecutive ranks; and ranks scattered over up to four nodes.
void add_uneven_layouts(int ranks, std::vector<Layout>& layouts) {
  std::vector<int> in_blocks;
  std::vector<int> scattered;
  for (int rank = 0; rank < ranks; ++rank) {
    in_blocks.push_back(rank / 10 * 3 + (rank % 10 >= 3 ? 1 : 0) + (rank % 10 >= 5 ? 1 : 0));
    scattered.push_back(static_cast<int>(
        hash_mix(static_cast<std::uint64_t>(ranks), static_cast<std::uint64_t>(rank)) % 4));
  }
  for (const std::vector<int>& nodes : {in_blocks, scattered}) {
    Layout layout = layout_of(nodes);
    layout.rails = 2;
    layout.nodes_per_domain = 2;
    layout.has_pxn = ranks % 2 == 0;
    if (layout.map) layouts.push_back(layout);
  }
}

// Host and GPU memory, in place and not. Datatype and operator vary too, to catch assumptions.
std::vector<Job> base_jobs_of(Operation operation) {
  const bool in_place = traits_of(operation).has_in_place;
  std::vector<Job> jobs{{.operation = operation},
                        {.operation = operation,
                         .datatype = Datatype::i64,
                         .op = Op::max,
                         .in_place = in_place,
                         .memory = Memory::gpu}};
  if (!in_place) return jobs;
  jobs.push_back(
      {.operation = operation, .datatype = Datatype::i32, .op = Op::min, .memory = Memory::gpu});
  jobs.push_back({.operation = operation, .datatype = Datatype::u8, .in_place = true});
  return jobs;
}

// The smallest size parameter of the variant or its inner algorithms; 0 if there is none.
std::uint64_t smallest_segment(const Variant& variant) {
  std::uint64_t smallest = 0;
  for (const Parameter& parameter : variant.algorithm->parameters) {
    std::uint64_t bytes = 0;
    if (parameter.type == Parameter::Type::size) bytes = variant.settings.size(parameter.name);
    if (parameter.type == Parameter::Type::algorithm)
      bytes = smallest_segment(variant.settings.algorithm(parameter.name));
    if (bytes != 0 && (smallest == 0 || bytes < smallest)) smallest = bytes;
  }
  return smallest;
}

// Element counts: zero, one, fewer than the ranks, an uneven remainder, and a few segments for each
// rank (or more than any likely segment).
std::vector<std::uint64_t> counts_for(const Variant& variant, const Job& job, int rank_count) {
  const auto ranks = static_cast<std::uint64_t>(rank_count);
  const std::uint64_t segment =
      (smallest_segment(variant) + size_of(job.datatype) - 1) / size_of(job.datatype);
  const std::uint64_t segments = 9 + (traits_of(job.operation).point_to_point ? 0 : 5 * ranks / 2);
  const std::uint64_t large = segment == 0 ? 3'000'017 : segment * segments + 17;
  if (job.operation == Operation::barrier) return {0};
  // These are the elements of one token, and `job_on` gives each its own routing.
  if (traits_of(job.operation).routed) return {0, 1, 2, 3, 1004};
  if (const std::uint64_t granule = variant.algorithm->granule; granule > 1)
    return {0, granule, 3 * granule, (large / granule + 1) * granule};
  if (traits_of(job.operation).blocked) return {0, ranks, 3 * ranks, large / ranks * ranks};
  return {0, 1, ranks - 1, 2 * ranks + ranks / 2 + 1, large};
}

// Blocks from empty to twice the mean. In place, a rank sends each peer as much as it receives.
void make_uneven(Job& job, int rank_count) {
  const auto ranks = static_cast<std::uint64_t>(rank_count);
  const bool is_matrix = job.operation == Operation::alltoallv;
  std::vector<std::uint64_t> counts;
  for (std::uint64_t from = 0; from < (is_matrix ? ranks : 1); ++from) {
    for (std::uint64_t to = 0; to < ranks; ++to) {
      const std::uint64_t pair =
          job.in_place ? std::min(from, to) * ranks + std::max(from, to) : from * ranks + to;
      counts.push_back(hash_mix(job.count, pair) % (2 * job.count / ranks + 1));
    }
  }
  job.counts = std::make_shared<detail::Counts>(counts, rank_count, is_matrix);
  job.count = job.counts->largest();
}

}  // namespace

Job job_on(const Trial& trial, const Layout& layout) {
  Job job = placed_on(trial.job, layout);
  if (!traits_of(job.operation).routed) return job;
  const int ranks = job.ranks();
  const double some_skew = ranks > 2 ? 1 : 0;
  // One expert to a rank or several, ranks that get nothing, and blocks of unequal size.
  const auto specs = std::to_array<RoutingSpec>({{2, ranks, std::min(ranks, 2)},
                                                 {1, ranks, 1, 0, some_skew},
                                                 {7, 3 * ranks, 3, 1},
                                                 {5, 4 * ranks, 4, 2, some_skew},
                                                 {131, 2 * ranks, 2}});
  const std::uint64_t width = job.count;
  return with_routing(std::move(job), specs.at(width % specs.size()), width);
}

std::vector<Trial> trials_for(const Variant& variant, int ranks, Depth depth) {
  const Operation operation = variant.algorithm->operation;
  const std::vector<Job> base_jobs = base_jobs_of(operation);
  std::vector<Layout> layouts = layouts_for(ranks);
  // A plug-in need not support uneven nodes. It is checked on such a job before the job runs.
  if (!variant.involves([](const Algorithm& algorithm) { return !algorithm.is_builtin; }))
    add_uneven_layouts(ranks, layouts);
  const std::set<int> root_set =
      traits_of(operation).rooted ? std::set{0, ranks / 2, ranks - 1} : std::set{0};
  const std::vector<int> roots(root_set.begin(), root_set.end());
  const std::size_t sizes = counts_for(variant, base_jobs.front(), ranks).size();
  const auto job_for = [&](std::size_t size, std::size_t root, std::size_t base_job) {
    Job job = base_jobs[base_job % base_jobs.size()];
    job.count = counts_for(variant, job, ranks)[size % sizes];
    job.root = roots[root % roots.size()];
    job.offloads.set();
    if (traits_of(operation).varies) make_uneven(job, ranks);
    return job;
  };

  std::vector<Trial> trials;
  if (depth == Depth::every_combination || ranks <= max_ranks_for_every_combination || sizes == 1) {
    for (std::size_t index = 0; index < sizes * roots.size() * base_jobs.size(); ++index) {
      trials.push_back(
          {job_for(index / base_jobs.size() / roots.size(), index / base_jobs.size(), index),
           layouts});
    }
    return trials;
  }
  for (std::size_t size = 0; size < sizes; ++size) {
    const std::size_t turn = size + static_cast<std::size_t>(ranks);
    // The extra term makes each base job meet both odd and even rank counts at each size.
    Trial trial{job_for(size, turn, turn + static_cast<std::size_t>(ranks) / 4), layouts, true};
    std::ranges::rotate(trial.layouts,
                        trial.layouts.begin() + static_cast<std::ptrdiff_t>(turn % layouts.size()));
    trials.push_back(std::move(trial));
  }
  return trials;
}

}  // namespace collsim::checking
