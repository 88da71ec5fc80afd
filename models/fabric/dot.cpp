#include <fmt/core.h>

#include <set>

#include "models/base/text.hpp"
#include "models/fabric/graph.hpp"
#include "models/fabric/metrics.hpp"

namespace collsim {
namespace {

// Graphviz reads escapes and entities in a label.
std::string label_for(std::string_view name) {
  std::string text;
  for (const char letter : printable(name)) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter;
    if (letter == '&') text += "amp;";
  }
  return text;
}

}  // namespace

std::string to_dot(const FabricGraph& graph, const LinkFaults& link_faults) {
  std::string text = "graph fabric {\n  rankdir=BT;\n";
  std::vector<std::string> vertices(graph.devices.size());
  for (std::size_t host = 0; host < graph.hosts.size(); ++host) {
    text += fmt::format("  h{} [label=\"{}\"];\n", host, label_for(graph.hosts[host].name));
    for (const std::size_t port : graph.hosts[host].ports)
      vertices[port] = fmt::format("h{}", host);
  }
  for (std::size_t index = 0; index < graph.devices.size(); ++index) {
    const Device& device = graph.devices[index];
    if (!device.is_switch()) continue;
    vertices[index] = fmt::format("s{}", index);
    text += fmt::format("  s{} [shape=box, label=\"{}{}\"];\n", index, label_for(device.name()),
                        device.description.empty() ? "" : "\\n" + label_for(device.id));
  }
  std::set<std::size_t> degraded;
  for (const DegradedCable& each : degraded_cables(graph)) degraded.insert(each.cable);
  for (std::size_t index = 0; index < graph.cables.size(); ++index) {
    const Cable& cable = graph.cables[index];
    if (vertices[cable.ends[0]].empty() || vertices[cable.ends[1]].empty()) continue;
    const auto fault = link_faults.find(index);
    const Bandwidth rate = fault != link_faults.end() ? fault->second : cable.total();
    std::string style;
    if (fault != link_faults.end() || degraded.contains(index))
      style = rate == Bandwidth{0} ? ", color=red, style=dashed" : ", color=red";
    // Hosts come first, so that they are drawn below.
    const std::size_t low = graph.devices[cable.ends[1]].is_switch() ? 0 : 1;
    text += fmt::format("  {} -- {} [tooltip=\"{}, {}\"{}];\n", vertices[cable.ends.at(low)],
                        vertices[cable.ends.at(1 - low)], label_for(graph.describe(cable)),
                        format_bandwidth(rate), style);
  }
  return text + "}\n";
}

}  // namespace collsim
