#include "algorithms/core/layout.hpp"

#include <algorithm>

#include "collsim/registry.hpp"

namespace collsim {

void Layout::set_domains(std::vector<int> labels) {
  const detail::NodeMap by_domain(labels);
  nodes_per_domain = by_domain.max_size();
  domains.reset();
  for (int node = 0; node < nodes; ++node) {
    if (by_domain.node_of(node) == node / nodes_per_domain) continue;
    domains = std::make_shared<const std::vector<int>>(std::move(labels));
    return;
  }
}

Layout layout_of(const std::vector<int>& nodes_of_ranks) {
  const auto map = std::make_shared<const detail::NodeMap>(nodes_of_ranks);
  for (const bool cyclic : {false, true}) {
    Layout layout{map->nodes(), map->max_size(), cyclic};
    bool fits = map->min_size() == map->max_size();
    for (int rank = 0; fits && rank < map->ranks(); ++rank)
      fits = layout.node_of(WorldRank{rank}) == map->node_of(rank);
    if (fits) return layout;
  }
  int node_changes = 0;
  for (int rank = 1; rank < map->ranks(); ++rank)
    node_changes += map->node_of(rank) != map->node_of(rank - 1) ? 1 : 0;
  return {.nodes = map->nodes(),
          .ranks_per_node = map->max_size(),
          .cyclic = !map->is_in_blocks() && 2 * node_changes > map->ranks(),
          .map = map};
}

RankGroup rank_group_of(std::vector<WorldRank> members, const Layout& world) {
  std::vector<int> nodes;
  nodes.reserve(members.size());
  for (const WorldRank member : members) nodes.push_back(world.node_of(member));
  Layout layout = layout_of(nodes);
  layout.rails = world.rails;
  layout.has_pxn = world.has_pxn;
  if (world.nodes_per_domain > 1) {
    std::vector<int> labels;
    labels.reserve(static_cast<std::size_t>(layout.nodes));
    for (int node = 0; node < layout.nodes; ++node)
      labels.push_back(world.domain_of(nodes[static_cast<std::size_t>(layout.rank_at(node, 0))]));
    layout.set_domains(std::move(labels));
  }
  if (layout.ranks_per_node == world.ranks_per_node) layout.rings = world.rings;
  return {layout, std::move(members)};
}

Job placed_on(Job job, const Layout& layout) {
  job.nodes = layout.nodes;
  job.ranks_per_node = layout.ranks_per_node;
  job.node_map = layout.map;
  job.is_cyclic = layout.cyclic;
  return job;
}

int Job::ranks() const { return node_map ? node_map->ranks() : nodes * ranks_per_node; }

int Job::min_ranks_per_node() const { return node_map ? node_map->min_size() : ranks_per_node; }

}  // namespace collsim
