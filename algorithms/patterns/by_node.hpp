// A group as a grid of nodes and slots, and what brings a node's ranks together round a step that
// runs between nodes.
#pragma once

#include "collsim/registry.hpp"

namespace collsim {

struct NodeGrid {
  explicit NodeGrid(const Comm& comm)
      : node(comm.within_node()),
        rail(comm.across_nodes()),
        in_blocks(node.size() == 1 || comm.node_of(0) == comm.node_of(1)) {}

  // A rank of the group, as a rank of `node`, and of `rail`; and back.
  [[nodiscard]] int slot_of(int rank) const {
    return in_blocks ? rank % node.size() : rank / rail.size();
  }
  [[nodiscard]] int node_of(int rank) const {
    return in_blocks ? rank / node.size() : rank % rail.size();
  }
  [[nodiscard]] int rank_at(int node_number, int slot) const {
    return in_blocks ? node_number * node.size() + slot : slot * rail.size() + node_number;
  }

  Comm node;
  Comm rail;       // the caller's like on each node
  bool in_blocks;  // ranks count through a node first, not through the nodes
};

// Each node reduces to its first rank, those ranks allreduce by `between`, and each broadcasts. On
// empty buffers, it is a barrier.
Task allreduce_by_leaders(Comm comm, Call call, std::function<Task(Comm, Call)> between);

// Why the algorithm that a parameter names cannot do its part of a job, or "".
enum class Part : std::uint8_t { whole, within_node, across_nodes };
std::string inner_refusal(Job job, const Settings& settings, std::string_view parameter, Part part);

// That for all its algorithms: the one named `between` runs across nodes, and the others within
// them.
std::string layers_refusal(const Job& job, const Settings& settings);

}  // namespace collsim
