#include "algorithms/patterns/by_node.hpp"

#include <fmt/core.h>

#include <set>

#include "algorithms/catalogue.hpp"
#include "algorithms/core/layout.hpp"
#include "algorithms/core/operations.hpp"
#include "algorithms/patterns/redistribute.hpp"

namespace collsim {
namespace {

// One job for each distinct group size.
std::vector<Job> groups_of(const Job& job, Part part) {
  if (part == Part::whole) return {job};
  if (part == Part::across_nodes) return {placed_on(job, {job.nodes})};
  std::set sizes{job.ranks_per_node};
  for (int node = 0; job.node_map && node < job.nodes; ++node)
    sizes.insert(job.node_map->size_of(node));
  std::vector<Job> groups;
  groups.reserve(sizes.size());
  for (const int size : sizes) groups.push_back(placed_on(job, {1, size}));
  return groups;
}

}  // namespace

Task allreduce_by_leaders(Comm comm, Call call, std::function<Task(Comm, Call)> between) {
  const Comm node = comm.within_node();
  if (node.size() == 1) {
    co_await between(comm.across_nodes(), call);
    co_return;
  }
  call.root = 0;
  co_await use<"reduce/binomial">()(node, call);
  const Call result = call.with_buffers(call.output, call.output);
  if (node.rank() == 0) co_await between(comm.across_nodes(), result);
  co_await use<"bcast/binomial">()(node, result);
}

Task allreduce_leaders(Comm comm, Call call) {
  return allreduce_by_leaders(comm, call, std::cref(call.settings->algorithm("between")));
}

Task allreduce_shares(Comm comm, Call call, std::function<Task(Comm, Call)> between) {
  const NodeGrid grid(comm);
  const int rails = grid.min_slots();
  const bool has_spare_ranks = grid.node.size() > rails;
  if (has_spare_ranks) co_await redistribute(grid.node, call.output, grid.node.size(), rails);
  if (grid.has_full_rail()) {
    const Buffer share = call.output.split(rails)[grid.node.rank()];
    co_await between(grid.rail, call.with_buffers(share, share));
  }
  if (has_spare_ranks) co_await redistribute(grid.node, call.output, rails, grid.node.size());
}

std::string inner_refusal(Job job, const Settings& settings, std::string_view parameter,
                          Part part) {
  const Variant& inner = settings.algorithm(parameter);
  if (inner.algorithm->granule > 1)
    return fmt::format("{}={} cannot be part of another algorithm, as it takes only some sizes",
                       parameter, inner.name());
  const bool cuts_unevenly =
      !traits_of(job.operation).blocked ||
      (job.node_map && part != Part::whole && job.operation != Operation::alltoall);
  job.operation = inner.algorithm->operation;
  job.root = 0;
  for (Job group : groups_of(job, part)) {
    // An algorithm may cut a vector into shares or segments, whose blocks need not be equal.
    if (cuts_unevenly) group.count = static_cast<std::uint64_t>(group.ranks()) + 1;
    if (const std::string reason = inner.refusal(group); !reason.empty()) {
      return fmt::format("{}={} gets {}, and {}", parameter, inner.name(),
                         counted(static_cast<std::size_t>(group.ranks()), "rank"), reason);
    }
  }
  return {};
}

std::string layers_refusal(const Job& job, const Settings& settings) {
  for (const Settings::Value& value : settings.values()) {
    if (!value.variant) continue;
    std::string reason =
        inner_refusal(job, settings, value.name,
                      value.name == "between" ? Part::across_nodes : Part::within_node);
    if (!reason.empty()) return reason;
  }
  return {};
}

}  // namespace collsim
