#include "algorithms/patterns/node_grid.hpp"

#include "algorithms/core/runtime.hpp"

namespace collsim {

NodeGrid::NodeGrid(const Comm& comm) : node(comm.within_node()), rail(comm.across_nodes()) {
  if (const detail::NodeMap* map = detail::Runtime::node_map_of(comm)) {
    in_blocks = map->is_in_blocks();
    // The runtime owns the map, so the layout's pointer shares no ownership.
    layout = {.nodes = map->nodes(), .ranks_per_node = map->max_size(), .map = {layout.map, map}};
  } else {
    in_blocks = node.size() == 1 || comm.node_of(0) == comm.node_of(1);
    layout = {rail.size(), node.size(), !in_blocks};
  }
}

Leaders::Leaders(const Comm& comm, const NodeGrid& grid, int root)
    : slot(grid.slot_of(root) % grid.node.size()),
      has_caller(slot == grid.node.rank()),
      group(has_caller && grid.is_uneven()
                ? detail::Runtime::split_by_node(comm, detail::Runtime::NodeSplit::leaders,
                                                 grid.slot_of(root))
                : grid.rail) {}

}  // namespace collsim
