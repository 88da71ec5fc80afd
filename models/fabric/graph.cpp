#include "models/fabric/graph.hpp"

#include <algorithm>
#include <boost/range/iterator_range.hpp>

namespace collsim {

std::vector<std::vector<Exit>> exits_of(const FabricGraph& graph) {
  std::vector<std::vector<Exit>> exits(boost::num_vertices(graph));
  for (const auto edge : boost::make_iterator_range(boost::edges(graph))) {
    const Cable& cable = graph[edge];
    const std::size_t first = boost::source(edge, graph);
    const std::size_t second = boost::target(edge, graph);
    if (first == second) continue;
    exits[first].push_back({cable.first_port, second, 2 * cable.index});
    exits[second].push_back({cable.second_port, first, 2 * cable.index + 1});
  }
  for (std::vector<Exit>& of_device : exits) std::ranges::sort(of_device, {}, &Exit::port);
  return exits;
}

}  // namespace collsim
