#include <algorithm>
#include <map>

#include "models/base/text.hpp"
#include "models/fabric/formats/fabric_file.hpp"

namespace collsim {
namespace {

// By device; zero for a port with no cable.
std::vector<Bandwidth> rates_in(const FabricGraph& graph) {
  std::vector<Bandwidth> rates(graph.devices.size(), Bandwidth{0});
  for (const Cable& cable : graph.cables) {
    for (const std::size_t end : cable.ends) rates[end] = cable.rate.value_or(Bandwidth{});
  }
  return rates;
}

// One port for each adapter: the fastest, or the first of equals.
std::vector<std::size_t> adapters_in(const FabricGraph& graph,
                                     const std::vector<Bandwidth>& rates) {
  std::map<std::string_view, std::size_t> best;
  for (std::size_t port = 0; port < rates.size(); ++port) {
    if (graph.devices[port].kind != Device::Kind::adapter_port) continue;
    std::size_t& chosen = best.try_emplace(graph.devices[port].id, port).first->second;
    if (rates[chosen] < rates[port]) chosen = port;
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
                        contains(description, "Mellanox Technologies");
  return is_unset ? std::string_view() : name;
}

}  // namespace

std::vector<Host> find_hosts(const FabricGraph& graph) {
  const std::vector<Bandwidth> rates = rates_in(graph);
  std::vector<std::size_t> adapters = adapters_in(graph, rates);
  std::ranges::stable_sort(adapters, natural_less, [&](std::size_t port) -> std::string_view {
    return graph.devices[port].description;
  });
  std::map<std::string_view, int> uses;
  for (const std::size_t port : adapters) ++uses[graph.devices[port].description];

  std::map<std::string_view, Host> by_name;
  for (const std::size_t port : adapters) {
    const Device& device = graph.devices[port];
    std::string_view name = host_name_in(device.description);
    // A host's adapters have distinct descriptions, so a repeated one is a vendor's default.
    if (name.empty() || uses[device.description] > 1) name = device.id;
    Host& host = by_name.try_emplace(name, Host{printable(name), device.line, {}}).first->second;
    if (rates[port] != Bandwidth{0}) host.ports.push_back(port);
  }
  std::vector<Host> hosts;
  hosts.reserve(by_name.size());
  for (auto& [name, host] : by_name) hosts.push_back(std::move(host));
  return hosts;
}

}  // namespace collsim
