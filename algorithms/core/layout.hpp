#pragma once

#include <cstdint>
#include <vector>

namespace collsim {

// A rank of the whole job. Algorithms see only plain ints, which count within a group.
enum class WorldRank : std::int32_t {};
constexpr int number(WorldRank rank) { return static_cast<int>(rank); }

constexpr int most_ranks_in_job = 1 << 22;

// Each is an order of a node's slots.
using NodeRings = std::vector<std::vector<int>>;

// Which ranks share a node.
struct Layout {
  int nodes = 1;
  int ranks_per_node = 1;
  bool cyclic = false;  // ranks are dealt to the nodes in turn, not in blocks
  int rails = 1;
  const NodeRings* rings = nullptr;  // where only some GPUs of a node are joined
  int nodes_per_domain = 1;          // of NVLink

  [[nodiscard]] int ranks() const { return nodes * ranks_per_node; }
  [[nodiscard]] int node_of(WorldRank rank) const {
    return cyclic ? number(rank) % nodes : number(rank) / ranks_per_node;
  }
  [[nodiscard]] int slot_of(WorldRank rank) const {
    return cyclic ? number(rank) / nodes : number(rank) % ranks_per_node;
  }
  // The difference in rank between neighbouring slots of a node, and between neighbouring nodes.
  [[nodiscard]] int slot_stride() const { return cyclic ? nodes : 1; }
  [[nodiscard]] int node_stride() const { return cyclic ? 1 : ranks_per_node; }
};

// Any ranks, as a world of their own: a Comm then counts in places on this list.
struct Roster {
  Layout layout;
  std::vector<WorldRank> members{};  // empty for the whole job
};
Roster roster_of(std::vector<WorldRank> members, const Layout& world);

// From the node of each rank, numbered in the order of their first ranks. A layout that is neither
// in blocks nor cyclic has a rank per node.
Layout layout_of(const std::vector<int>& nodes_of_ranks);

}  // namespace collsim
