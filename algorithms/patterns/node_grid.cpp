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

NodeGrid NodeGrid::of_domains(const Comm& comm) {
  const detail::NodeMap* map = detail::Runtime::node_map_of(comm, detail::Runtime::Unit::domain);
  return map == nullptr ? NodeGrid(comm) : NodeGrid(comm, *map);
}

NodeGrid::NodeGrid(const Comm& comm, const detail::NodeMap& domains)
    : node(comm),
      rail(comm),
      layout{domains.nodes(), domains.max_size()},
      in_blocks(domains.is_in_blocks()) {
  using detail::Runtime;
  const int own = domains.node_of(comm.rank());
  const int slot = domains.slot_of(comm.rank());
  if (in_blocks && domains.min_size() == domains.max_size()) {
    node = comm.subgroup(own * max_slots(), 1, max_slots());
    rail = comm.subgroup(slot, max_slots(), nodes());
  } else {
    node = Runtime::split_by_node(comm, Runtime::NodeSplit::node, own, Runtime::Unit::domain);
    rail = Runtime::split_by_node(comm, Runtime::NodeSplit::slot, slot, Runtime::Unit::domain);
    layout.map = {layout.map, &domains};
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
