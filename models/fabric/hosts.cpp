#include "models/fabric/hosts.hpp"

#include <algorithm>
#include <map>

#include "models/units/text.hpp"

namespace collsim {
namespace {

// Zero for a port with no cable.
Bandwidth rate_of(const FabricGraph& graph, std::size_t port) {
  const auto [first, last] = boost::out_edges(port, graph);
  return first == last ? Bandwidth{0} : graph[*first].rate.value_or(Bandwidth{});
}

// One port for each adapter: the fastest, and of those the first.
std::vector<std::size_t> adapters_in(const FabricGraph& graph) {
  std::map<std::string_view, std::size_t> best;
  for (std::size_t port = 0; port < boost::num_vertices(graph); ++port) {
    if (graph[port].kind != Device::Kind::adapter_port) continue;
    std::size_t& chosen = best.try_emplace(graph[port].id, port).first->second;
    if (rate_of(graph, chosen) < rate_of(graph, port)) chosen = port;
  }
  std::vector<std::size_t> adapters;
  adapters.reserve(best.size());
  for (const auto& [id, port] : best) adapters.push_back(port);
  return adapters;
}

// Empty if the description is as the factory or an unconfigured system left it.
std::string_view host_name_in(std::string_view description) {
  const std::string_view name = description.substr(0, description.find_first_of(" \t"));
  const bool is_unset = name == "localhost" || name.starts_with("localhost.") || name == "(none)" ||
                        description.find("Mellanox Technologies") != std::string_view::npos;
  return is_unset ? std::string_view() : name;
}

}  // namespace

std::vector<Host> find_hosts(const FabricGraph& graph) {
  std::vector<std::size_t> adapters = adapters_in(graph);
  std::ranges::stable_sort(adapters, natural_less, [&](std::size_t port) -> std::string_view {
    return graph[port].description;
  });
  std::map<std::string_view, int> uses;
  for (const std::size_t port : adapters) ++uses[graph[port].description];

  std::map<std::string_view, Host, decltype(&natural_less)> by_name(natural_less);
  for (const std::size_t port : adapters) {
    const Device& device = graph[port];
    std::string_view name = host_name_in(device.description);
    // No host gives two devices one name, so a repeated description is some other vendor's default.
    if (name.empty() || uses[device.description] > 1) name = device.id;
    Host& host = by_name.try_emplace(name, Host{printable(name), device.line, {}}).first->second;
    if (boost::out_degree(port, graph) > 0) host.ports.push_back(port);
  }
  std::vector<Host> hosts;
  hosts.reserve(by_name.size());
  for (auto& [name, host] : by_name) hosts.push_back(std::move(host));
  return hosts;
}

}  // namespace collsim
