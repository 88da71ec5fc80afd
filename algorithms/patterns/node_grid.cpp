#include "algorithms/patterns/node_grid.hpp"

#include "algorithms/core/runtime.hpp"

namespace collsim {

NodeGrid::NodeGrid(const Comm& comm)
    : uneven(detail::Runtime::node_map_of(comm)),
      node(comm.within_node()),
      rail(comm.across_nodes()),
      in_blocks(uneven != nullptr ? uneven->is_in_blocks()
                                  : node.size() == 1 || comm.node_of(0) == comm.node_of(1)) {}

Leaders::Leaders(const Comm& comm, const NodeGrid& grid, int root)
    : slot(grid.slot_of(root) % grid.node.size()),
      has_caller(slot == grid.node.rank()),
      group(has_caller && grid.uneven != nullptr
                ? detail::Runtime::split_by_node(comm, detail::Runtime::NodeSplit::leaders,
                                                 grid.slot_of(root))
                : grid.rail) {}

}  // namespace collsim
