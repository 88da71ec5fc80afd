#include "models/node/node.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/node/params.hpp"

namespace collsim {
namespace {

// Links 0 to switches - 1 must be those above the switches.
std::vector<PcieDevice> spread(const System& system, std::string_view kind, int device_count,
                               std::size_t switches, Node& node) {
  const auto count = static_cast<std::size_t>(device_count);
  std::vector<PcieDevice> devices;
  for (std::size_t index = 0; index < count; ++index) {
    PcieDevice device{fmt::format("{}{}", kind, index), index * node.sockets / count, {}};
    if (switches > 0) {
      device.pcie.push_back(index * switches / count);
      device.socket = device.pcie.front() * node.sockets / switches;
    }
    device.pcie.push_back(node.pcie.size());
    node.pcie.push_back(system.get(param::pcie_bandwidth));
    devices.push_back(std::move(device));
  }
  return devices;
}

}  // namespace

std::size_t shared_pcie_links(const PcieDevice& a, const PcieDevice& b) {
  return static_cast<std::size_t>(std::ranges::mismatch(a.pcie, b.pcie).in1 - a.pcie.begin());
}

Node generate_node(const System& system, int adapters) {
  Node node;
  node.sockets = static_cast<std::size_t>(system.get(param::sockets));
  generate_devices(system, adapters, node);
  generate_nvlinks(system, node);
  return node;
}

void generate_devices(const System& system, int adapters, Node& node) {
  const auto switches = static_cast<std::size_t>(system.get(param::pcie_switches));
  node.pcie.assign(switches, system.get(param::pcie_bandwidth));
  node.gpus = spread(system, "gpu", system.get(param::gpus), switches, node);
  node.adapters = spread(system, "nic", adapters, switches, node);
}

void generate_adapters_on_root_ports(const System& system, int adapters, Node& node) {
  node.adapters = spread(system, "nic", adapters, 0, node);
}

void generate_nvlinks(const System& system, Node& node) {
  const Choice topology = system.get(param::nvlink_topology);
  const Bandwidth total = system.get(param::nvlink_bandwidth);
  const std::size_t gpus = node.gpus.size();
  for (std::size_t gpu = 0; gpu < gpus; ++gpu) {
    if (topology == "switch") node.gpu_to_switch[gpu] = total;
    for (std::size_t peer = 0; topology == "mesh" && peer < gpus; ++peer) {
      if (peer != gpu) node.gpu_to_gpu[{gpu, peer}] = total * (1.0 / static_cast<double>(gpus - 1));
    }
  }
}

}  // namespace collsim
