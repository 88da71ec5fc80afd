#include "models/fabric/minhop.hpp"

#include <algorithm>
#include <boost/graph/breadth_first_search.hpp>

namespace collsim {
namespace {

bool is_switch(const FabricGraph& graph, std::size_t device) {
  return graph[device].kind == Device::Kind::switch_chip;
}

// OpenSM routes to the switches with the most end ports first. Its ties keep the order of a map
// keyed by GUIDs in network byte order, which a little-endian host reads backwards.
std::vector<std::size_t> in_routing_order(const FabricGraph& graph,
                                          const std::vector<std::vector<Exit>>& exits) {
  std::vector<std::tuple<std::ptrdiff_t, std::uint64_t, std::size_t>> ranked;
  for (std::size_t device = 0; device < exits.size(); ++device) {
    if (!is_switch(graph, device)) continue;
    const auto end_ports = std::ranges::count_if(
        exits[device], [&](const Exit& exit) { return !is_switch(graph, exit.peer); });
    ranked.emplace_back(-end_ports, __builtin_bswap64(graph[device].guid), device);
  }
  std::ranges::sort(ranked);
  std::vector<std::size_t> switches;
  switches.reserve(ranked.size());
  for (const auto& entry : ranked) switches.push_back(std::get<2>(entry));
  return switches;
}

std::vector<int> hops_from(const FabricGraph& graph, std::size_t device) {
  std::vector<int> hops(boost::num_vertices(graph), -1);
  std::vector<boost::default_color_type> colours(hops.size());
  hops[device] = 0;
  boost::queue<std::size_t> queue;
  boost::breadth_first_search(
      graph, device, queue,
      boost::make_bfs_visitor(boost::record_distances(hops.data(), boost::on_tree_edge())),
      colours.data());
  return hops;
}

template <class Wanted>
std::vector<std::size_t> positions_of(const std::vector<Exit>& exits,
                                      const Wanted& leads_to_wanted) {
  std::vector<std::size_t> positions;
  for (std::size_t index = 0; index < exits.size(); ++index) {
    if (leads_to_wanted(exits[index].peer)) positions.push_back(index);
  }
  return positions;
}

// Of equally loaded exits, the lowest port.
std::size_t take_least_loaded(const std::vector<std::size_t>& candidates, std::vector<int>& loads) {
  const std::size_t chosen =
      std::ranges::min(candidates, {}, [&](std::size_t at) { return loads[at]; });
  ++loads[chosen];
  return chosen;
}

}  // namespace

MinhopTables::MinhopTables(const FabricGraph& graph)
    : exits_(exits_of(graph)), column_(exits_.size(), no_column), tables_(exits_.size()) {
  const std::vector<std::size_t> switches = in_routing_order(graph, exits_);
  std::vector<std::vector<int>> loads(exits_.size());  // destinations given to each exit so far
  for (const std::size_t device : switches) loads[device].resize(exits_[device].size());

  for (const std::size_t leaf : switches) {
    const auto last_exits =
        positions_of(exits_[leaf], [&](std::size_t peer) { return !is_switch(graph, peer); });
    if (last_exits.empty()) break;
    for (const std::size_t last_exit : last_exits) {
      column_[exits_[leaf][last_exit].peer] = tables_[leaf].size();
      tables_[leaf].push_back(static_cast<std::uint8_t>(last_exit));
    }

    const std::vector<int> hops = hops_from(graph, leaf);
    for (const std::size_t device : switches) {
      const auto shortest =
          positions_of(exits_[device], [&](std::size_t peer) { return hops[peer] < hops[device]; });
      while (tables_[device].size() < tables_[leaf].size()) {
        tables_[device].push_back(static_cast<std::uint8_t>(
            shortest.empty() ? no_exit : take_least_loaded(shortest, loads[device])));
      }
    }
  }
}

const Exit* MinhopTables::next_hop(std::size_t device, std::size_t destination) const {
  const std::vector<Exit>& exits = exits_[device];
  const std::vector<std::uint8_t>& table = tables_[device];
  if (table.empty()) {
    // An adapter has one way out, which may lead straight to another adapter.
    if (exits.empty()) return nullptr;
    const std::size_t peer = exits.front().peer;
    return peer == destination || !tables_[peer].empty() ? &exits.front() : nullptr;
  }
  const std::size_t column = column_[destination];
  return column == no_column || table[column] == no_exit ? nullptr : &exits[table[column]];
}

}  // namespace collsim
