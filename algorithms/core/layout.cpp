#include "algorithms/core/layout.hpp"

#include <algorithm>
#include <unordered_map>

namespace collsim {

Layout layout_of(const std::vector<int>& nodes_of_ranks) {
  const auto ranks = static_cast<int>(nodes_of_ranks.size());
  const int nodes = std::ranges::max(nodes_of_ranks) + 1;
  for (const bool cyclic : {false, true}) {
    const Layout layout{nodes, ranks / nodes, cyclic};
    bool fits = layout.ranks() == ranks;
    for (int rank = 0; fits && rank < ranks; ++rank) {
      fits = layout.node_of(WorldRank{rank}) == nodes_of_ranks[static_cast<std::size_t>(rank)];
    }
    if (fits) return layout;
  }
  return {ranks, 1};
}

Roster roster_of(std::vector<WorldRank> members, const Layout& world) {
  const auto domain_of = [&](WorldRank rank) {
    return world.node_of(rank) / world.nodes_per_domain;
  };
  std::unordered_map<int, int> numbers;
  std::vector<int> nodes;
  nodes.reserve(members.size());
  int in_first_domain = 0;
  for (const WorldRank member : members) {
    const auto [entry, is_new] =
        numbers.try_emplace(world.node_of(member), static_cast<int>(numbers.size()));
    nodes.push_back(entry->second);
    if (is_new && domain_of(member) == domain_of(members.front())) ++in_first_domain;
  }
  Layout layout = layout_of(nodes);
  layout.rails = world.rails;
  layout.nodes_per_domain = in_first_domain;
  if (layout.ranks_per_node == world.ranks_per_node) layout.rings = world.rings;
  return {layout, std::move(members)};
}

}  // namespace collsim
