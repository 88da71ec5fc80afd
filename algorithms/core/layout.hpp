#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "algorithms/core/node_map.hpp"

namespace collsim {

struct Job;

// A rank of the whole job. Algorithms see only plain ints, which count within a group.
enum class WorldRank : std::int32_t {};
constexpr int number(WorldRank rank) { return static_cast<int>(rank); }

constexpr int max_ranks_in_job = 1 << 22;

// Each is an order of a node's slots.
using NodeRings = std::vector<std::vector<int>>;

// Which ranks share a node.
struct Layout {
  int nodes = 1;
  int ranks_per_node = 1;  // with a map, on the fullest node
  bool cyclic = false;     // ranks are dealt to the nodes in turn; with a map, most of them are
  int rails = 1;
  const NodeRings* rings = nullptr;  // where only some GPUs of a node are joined
  int nodes_per_domain = 1;          // of NVLink
  // Set if the ranks are neither in equal blocks nor cyclic.
  std::shared_ptr<const detail::NodeMap> map{};

  [[nodiscard]] int ranks() const { return map ? map->ranks() : nodes * ranks_per_node; }
  [[nodiscard]] int min_per_node() const { return map ? map->min_size() : ranks_per_node; }
  [[nodiscard]] int node_of(WorldRank rank) const {
    if (map) return map->node_of(number(rank));
    return cyclic ? number(rank) % nodes : number(rank) / ranks_per_node;
  }
  [[nodiscard]] int slot_of(WorldRank rank) const {
    if (map) return map->slot_of(number(rank));
    return cyclic ? number(rank) / nodes : number(rank) % ranks_per_node;
  }
  [[nodiscard]] int rank_at(int node, int slot) const {
    return map ? map->rank_at(node, slot) : node * node_stride() + slot * slot_stride();
  }
  // Without a map, the difference in rank between neighbouring slots of a node, and between
  // neighbouring nodes.
  [[nodiscard]] int slot_stride() const { return cyclic ? nodes : 1; }
  [[nodiscard]] int node_stride() const { return cyclic ? 1 : ranks_per_node; }
};

// Any ranks, as a world of their own: a Comm then counts in places on this list.
struct RankGroup {
  Layout layout;
  std::vector<WorldRank> members{};  // empty for the whole job
  // Of each member, for a group that Comm made by node: what Comm::node_of gave in its parent.
  std::vector<int> parent_nodes{};
  std::uint64_t context = 0;
};
RankGroup rank_group_of(std::vector<WorldRank> members, const Layout& world);

// From any label of each rank's node. Nodes are numbered in the order of their first ranks.
Layout layout_of(const std::vector<int>& nodes_of_ranks);

// The job with that layout's nodes.
Job placed_on(Job job, const Layout& layout);

}  // namespace collsim
