#pragma once

#include "algorithms/core/node_map.hpp"
#include "collsim/comm.hpp"

namespace collsim {

// A group as a grid of nodes and slots. On uneven nodes, some of the later slots are empty.
struct NodeGrid {
  explicit NodeGrid(const Comm& comm);

  [[nodiscard]] int nodes() const { return uneven != nullptr ? uneven->nodes() : rail.size(); }
  [[nodiscard]] int size_of(int node_number) const {
    return uneven != nullptr ? uneven->size_of(node_number) : node.size();
  }
  // The slots that every node has, and that any has.
  [[nodiscard]] int min_slots() const {
    return uneven != nullptr ? uneven->min_size() : node.size();
  }
  [[nodiscard]] int max_slots() const {
    return uneven != nullptr ? uneven->max_size() : node.size();
  }
  // True if the caller's `rail` has a rank on every node.
  [[nodiscard]] bool has_full_rail() const { return node.rank() < min_slots(); }

  // A rank of the group as a slot and a node, and back.
  [[nodiscard]] int slot_of(int rank) const {
    if (uneven != nullptr) return uneven->slot_of(rank);
    return in_blocks ? rank % node.size() : rank / rail.size();
  }
  [[nodiscard]] int node_of(int rank) const {
    if (uneven != nullptr) return uneven->node_of(rank);
    return in_blocks ? rank / node.size() : rank % rail.size();
  }
  [[nodiscard]] int rank_at(int node_number, int slot) const {
    if (uneven != nullptr) return uneven->rank_at(node_number, slot);
    return in_blocks ? node_number * node.size() + slot : slot * rail.size() + node_number;
  }

  const detail::NodeMap* uneven;  // null if the ranks are in equal blocks, or cyclic
  Comm node;
  Comm rail;       // the ranks in the caller's slot
  bool in_blocks;  // ranks count through a node first, not through the nodes
};

// One rank of each node, the root among them: that in the root's slot, modulo the node's size.
struct Leaders {
  Leaders(const Comm& comm, const NodeGrid& grid, int root);

  int slot;  // of the caller's node
  bool has_caller;
  Comm group;  // only if it has the caller
};

}  // namespace collsim
