// The intra-node steps before and after a step between nodes.
#pragma once

#include "algorithms/patterns/node_grid.hpp"
#include "collsim/registry.hpp"

namespace collsim {

// Each node reduces to its first rank, those ranks allreduce by `between`, and each broadcasts. On
// empty buffers, it is a barrier.
Task allreduce_by_leaders(Comm comm, Call call, std::function<Task(Comm, Call)> between);
Task allreduce_leaders(Comm comm, Call call);  // with the call's `between` parameter

// Each rank starts with its node's sum in `call.output.split(node.size())[node.rank()]`, and ends
// with the global sum there. The ranks of each full rail allreduce one share by `between`.
Task allreduce_shares(Comm comm, Call call, std::function<Task(Comm, Call)> between);

// Why the algorithm that a parameter names cannot do its part of a job, or "".
enum class Part : std::uint8_t { whole, within_node, across_nodes };
std::string inner_refusal(Job job, const Settings& settings, std::string_view parameter, Part part);

// `inner_refusal` for every parameter: `between` runs across nodes, and the others within them.
std::string layers_refusal(const Job& job, const Settings& settings);

}  // namespace collsim
