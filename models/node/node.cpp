#include "models/node/node.hpp"

#include <algorithm>

#include "models/base/errors.hpp"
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

// All links are equally fast, and the GPU with the most links has `total` in all.
void link_pairs(const System& system, Bandwidth total, Node& node) {
  const std::string key = system.cite(param::nvlink_pairs.key);
  const List pairs = system.get(param::nvlink_pairs);
  if (pairs.empty())
    throw InputError("{} is pairs, but node.nvlink.pairs lists none.",
                     system.cite(param::nvlink_topology.key));
  std::map<std::pair<std::size_t, std::size_t>, double> counts;
  std::vector<double> totals(node.gpus.size());
  for (const std::string& pair : pairs) {
    const Names sides = split(pair, 'x');
    const Names ends = split(sides.front(), '-');
    if (sides.size() > 2 || ends.size() != 2 || ends[0] == ends[1]) {
      throw InputError("{} has {}.\n  Write two GPUs like 0-1, or 0-1x2 for two links.", key,
                       in_quotes(pair));
    }
    const auto number = [&](std::string_view part, std::string_view text, std::int64_t least,
                            std::int64_t most) {
      return static_cast<std::size_t>(
          reading(fmt::format("{} has {}, whose {}", key, in_quotes(pair), part),
                  [&] { return parse_integer(text, least, most); }));
    };
    const std::size_t a = number("GPU", ends[0], 0, std::ssize(totals) - 1);
    const std::size_t b = number("GPU", ends[1], 0, std::ssize(totals) - 1);
    const auto links =
        static_cast<double>(sides.size() == 2 ? number("count", sides[1], 1, 64) : 1);
    counts[{b, a}] = counts[{a, b}] += links;
    totals[a] += links;
    totals[b] += links;
  }
  for (const auto& [ends, links] : counts) {
    node.gpu_to_gpu[ends] = total * (links / std::ranges::max(totals));
  }
}

}  // namespace

const Names& distance_names() {
  static const Names names = split(param::gpudirect_distance.choices, ',');
  return names;
}

std::optional<Distance> distance_named(std::string_view name) {
  const auto index = position_in(distance_names(), {name});
  return index ? std::optional(static_cast<Distance>(*index)) : std::nullopt;
}

Distance distance_between(const PcieDevice& a, const PcieDevice& b) {
  if (a.socket != b.socket) return Distance::sys;
  if (a.root != b.root) return Distance::node;
  const std::size_t shared = shared_pcie_links(a, b);
  if (shared == 0) return Distance::phb;
  return shared + 1 >= std::max(a.pcie.size(), b.pcie.size()) ? Distance::pix : Distance::pxb;
}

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
  const std::size_t gpus = node.gpus.size();
  if (gpus == 0) return;
  const Choice topology = system.get(param::nvlink_topology);
  node.nvlink_keys = system.deferred_reads();
  const auto rate_of = [&](const Param<Bandwidth>& key) {
    return node.nvlink_keys.collect([&] { return system.get(key); });
  };
  const Bandwidth total = topology == "none" ? Bandwidth{} : rate_of(param::nvlink_bandwidth);
  if (topology == "pairs" && gpus > 1) link_pairs(system, total, node);
  for (std::size_t gpu = 0; gpu < gpus; ++gpu) {
    if (system.get(param::has_nvlink_to_socket))
      node.gpu_to_socket.try_emplace(gpu, rate_of(param::nvlink_to_socket));
    if (topology == "switch") node.gpu_to_switch[gpu] = total;
    for (std::size_t peer = 0; topology == "mesh" && peer < gpus; ++peer) {
      if (peer != gpu) node.gpu_to_gpu[{gpu, peer}] = total * (1.0 / static_cast<double>(gpus - 1));
    }
  }
}

}  // namespace collsim
