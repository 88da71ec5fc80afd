#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "models/system/system.hpp"

namespace collsim {

struct PcieDevice {
  std::string name;
  std::size_t socket = 0;
  std::vector<std::size_t> pcie;  // indices into Node::pcie, from the root port down
  std::size_t root = 0;           // which of its socket's root complexes
  bool is_down = false;
  bool has_gpudirect = true;
  Bandwidth port_rate{};  // of an adapter, if the file gives it
};

// Between two devices, nearest first, in nvidia-smi's words.
enum class Distance : std::uint8_t { pix, pxb, phb, node, sys };
const Names& distance_names();
// Unset for any other word, such as "none".
std::optional<Distance> distance_named(std::string_view name);
Distance distance_between(const PcieDevice& a, const PcieDevice& b);

// What one node holds. Rates are for each direction, before packet overheads.
struct Node {
  std::size_t sockets = 1;
  std::vector<Bandwidth> pcie;
  // Both in PCI order.
  std::vector<PcieDevice> gpus;
  std::vector<PcieDevice> adapters;
  // NVLink or xGMI, by GPU.
  std::map<std::size_t, Bandwidth> gpu_to_switch;
  std::map<std::size_t, Bandwidth> gpu_to_socket;
  std::map<std::pair<std::size_t, std::size_t>, Bandwidth> gpu_to_gpu;
  DeferredReads nvlink_keys;  // the keys that the NVLink rates came from
};

// The number of PCIe links above both devices. If nonzero, they meet below the root complex.
std::size_t shared_pcie_links(const PcieDevice& a, const PcieDevice& b);

// The node that the system's keys describe, with this many adapters.
Node generate_node(const System& system, int adapters);
// The steps of generate_node, which also complete an imported node.
void generate_devices(const System& system, int adapters, Node& node);
void generate_adapters_on_root_ports(const System& system, int adapters, Node& node);
void generate_nvlinks(const System& system, Node& node);

}  // namespace collsim
