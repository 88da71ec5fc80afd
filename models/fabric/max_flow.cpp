#include "models/fabric/max_flow.hpp"

// GCC takes the empty optional in Boost's edge iterator for an uninitialised one.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/boykov_kolmogorov_max_flow.hpp>
#include <map>

namespace collsim {
namespace {

using Edge =
    boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::directedS>::edge_descriptor;
struct FlowEdge {
  double capacity = 0;
  double spare = 0;
  Edge reverse{};
};
struct FlowVertex {
  Edge predecessor{};
  boost::default_color_type colour{};
  long distance = 0;
};
using Graph =
    boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, FlowVertex, FlowEdge>;

}  // namespace

double push_max_flow(std::vector<Arc>& arcs, std::uint32_t source, std::uint32_t sink) {
  // Parallel arcs share one edge, and opposite ones are each other's reverse.
  Graph graph(sink + 1);
  std::map<std::pair<std::uint32_t, std::uint32_t>, Edge> edges;
  const auto edge_of = [&](const Arc& arc) {
    const auto [entry, is_new] = edges.try_emplace(std::minmax(arc.from, arc.to));
    if (is_new) {
      const auto [low, high] = entry->first;
      entry->second = add_edge(low, high, graph).first;
      graph[entry->second].reverse =
          add_edge(high, low, FlowEdge{.reverse = entry->second}, graph).first;
    }
    return arc.from < arc.to ? entry->second : graph[entry->second].reverse;
  };
  for (const Arc& arc : arcs) graph[edge_of(arc)].capacity += arc.capacity;

  const double total = boost::boykov_kolmogorov_max_flow(
      graph, get(&FlowEdge::capacity, graph), get(&FlowEdge::spare, graph),
      get(&FlowEdge::reverse, graph), get(&FlowVertex::predecessor, graph),
      get(&FlowVertex::colour, graph), get(&FlowVertex::distance, graph),
      get(boost::vertex_index, graph), source, sink);
  for (Arc& arc : arcs) {
    const FlowEdge& pipe = graph[edge_of(arc)];
    arc.flow = arc.capacity * std::max(0.0, 1 - pipe.spare / pipe.capacity);
  }
  return total;
}

}  // namespace collsim
