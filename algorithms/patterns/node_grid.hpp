#pragma once

#include "algorithms/core/layout.hpp"
#include "collsim/comm.hpp"

namespace collsim {

// A group as a grid of nodes and slots. On uneven nodes, some of the later slots are empty.
struct NodeGrid {
  explicit NodeGrid(const Comm& comm);
  // The grid that NCCL sees, in which each NVLink domain is one node.
  static NodeGrid of_domains(const Comm& comm);

  [[nodiscard]] bool is_uneven() const { return layout.map != nullptr; }
  [[nodiscard]] int nodes() const { return layout.nodes; }
  [[nodiscard]] int size_of(int node_number) const {
    return is_uneven() ? layout.map->size_of(node_number) : node.size();
  }
  // The number of ranks on the emptiest node, and on the fullest.
  [[nodiscard]] int min_slots() const { return layout.min_per_node(); }
  [[nodiscard]] int max_slots() const { return layout.ranks_per_node; }
  // True if the caller's `rail` has a rank on every node.
  [[nodiscard]] bool has_full_rail() const { return node.rank() < min_slots(); }

  [[nodiscard]] int slot_of(int rank) const { return layout.slot_of(WorldRank{rank}); }
  [[nodiscard]] int node_of(int rank) const { return layout.node_of(WorldRank{rank}); }
  [[nodiscard]] int rank_at(int node_number, int slot) const {
    return layout.rank_at(node_number, slot);
  }

  Comm node;
  Comm rail;       // the ranks in the caller's slot
  Layout layout;   // of the group, in the group's own rank numbers
  bool in_blocks;  // each node holds consecutive ranks

 private:
  NodeGrid(const Comm& comm, const detail::NodeMap& domains);
};

// One leader on each node, including the root: the rank in the root's slot, modulo the node's size.
struct Leaders {
  Leaders(const Comm& comm, const NodeGrid& grid, int root);

  int slot;  // the leader's slot on the caller's node
  bool has_caller;
  Comm group;  // valid only if has_caller
};

}  // namespace collsim
