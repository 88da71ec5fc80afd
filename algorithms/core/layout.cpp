#include "algorithms/core/layout.hpp"

#include <algorithm>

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

}  // namespace collsim
