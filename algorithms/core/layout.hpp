#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "algorithms/core/fabric_positions.hpp"
#include "algorithms/core/node_map.hpp"

namespace collsim {

struct Job;

// A rank of the whole job. Algorithms see only plain ints, which count within a group.
enum class WorldRank : std::int32_t {};
constexpr int number(WorldRank rank) { return static_cast<int>(rank); }

constexpr int max_ranks_in_job = 1 << 22;

// Each ring is an order of a node's slots. A slot is a local rank.
using NodeRings = std::vector<std::vector<int>>;

// Which ranks share a node.
struct Layout {
  int nodes = 1;
  int ranks_per_node = 1;  // with a map, on the fullest node
  bool cyclic = false;     // round-robin placement; with a map, mostly so
  int rails = 1;
  const NodeRings* rings = nullptr;  // set if NVLink joins only some GPU pairs
  int nodes_per_domain = 1;          // in the largest NVLink domain
  // Set if the ranks are neither in equal blocks nor cyclic.
  std::shared_ptr<const detail::NodeMap> map{};
  // A label for each node, if the domains are not consecutive runs of `nodes_per_domain`.
  std::shared_ptr<const std::vector<int>> domains{};
  bool has_pxn = false;  // a GPU can send through the adapter of any other GPU of its node
  // Set on a torus or a dragonfly, and only in the layout of a whole job.
  std::shared_ptr<const detail::FabricPositions> fabric{};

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
  [[nodiscard]] int domain_of(int node) const {
    return domains ? (*domains)[static_cast<std::size_t>(node)] : node / nodes_per_domain;
  }
  // Takes any label for each node's NVLink domain.
  void set_domains(std::vector<int> labels);
  [[nodiscard]] int rank_at(int node, int slot) const {
    return map ? map->rank_at(node, slot) : node * node_stride() + slot * slot_stride();
  }
  // Without a map, the difference in rank between neighbouring slots of a node, and between
  // neighbouring nodes.
  [[nodiscard]] int slot_stride() const { return cyclic ? nodes : 1; }
  [[nodiscard]] int node_stride() const { return cyclic ? 1 : ranks_per_node; }
};

// An arbitrary list of ranks, like an MPI_Group. A Comm on it indexes the list.
struct RankGroup {
  Layout layout;
  std::vector<WorldRank> members{};  // empty for the whole job
  // For a group split by node: each member's Comm::node_of in the parent group.
  std::vector<int> parent_nodes{};
  std::uint64_t context = 0;
};
RankGroup rank_group_of(std::vector<WorldRank> members, const Layout& world);

// Takes any label for each rank's node. Nodes are numbered in the order of their first ranks.
Layout layout_of(const std::vector<int>& nodes_of_ranks);

// The job, with its shape taken from the layout.
Job placed_on(Job job, const Layout& layout);

}  // namespace collsim
