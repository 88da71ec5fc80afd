#include "models/node/node_topology.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "models/node/params.hpp"

namespace collsim {
namespace {

enum class PlaceKind : std::uint8_t { memory, gpu, adapter, nvswitch };
struct Location {
  PlaceKind kind;
  std::size_t index;
};

class PathFinder {
 public:
  PathFinder(const System& system, const Node& node, std::vector<NodeTopology::Link>& links)
      : system_(system), node_(node), links_(links) {}

  Route find(Location from, Location to, bool rdma) {
    route_ = {};
    if (from.kind == PlaceKind::nvswitch || to.kind == PlaceKind::nvswitch) {
      cross_to_nvswitch(from, outward);
      cross_to_nvswitch(to, inward);
    } else if (from.kind == PlaceKind::memory || to.kind == PlaceKind::memory) {
      const std::size_t socket = from.kind == PlaceKind::memory ? from.index : to.index;
      go_to_memory(from, socket);
      if (from.kind == to.kind) touch_memory(to.index);
      go_from_memory(socket, to);
    } else if (from.kind == to.kind &&
               (from.kind == PlaceKind::adapter || from.index == to.index)) {
      return {};
    } else if (!go_by_nvlink(from, to) && !go_by_pcie(from, to, rdma)) {
      stage(from, to);
    }
    route_.merge();
    if (!route_.is_staged()) route_.between = route_.narrowest();
    return route_;
  }

 private:
  enum class Bus : std::uint8_t {
    memory,
    sockets,
    pcie,
    root,
    port,
    gpudirect,
    gpu_pair,
    gpu_switch,
    gpu_socket
  };
  // For a bus whose `b` is a direction.
  static constexpr std::size_t outward = 0;
  static constexpr std::size_t inward = 1;

  [[nodiscard]] const PcieDevice& device(Location location) const {
    return (location.kind == PlaceKind::gpu ? node_.gpus : node_.adapters)[location.index];
  }

  [[nodiscard]] std::string above_what(std::size_t pcie_link) const {
    for (const auto* devices : {&node_.gpus, &node_.adapters}) {
      for (const PcieDevice& each : *devices) {
        if (each.pcie.back() == pcie_link) return each.name;
      }
    }
    return fmt::format("switch {}", pcie_link);
  }

  [[nodiscard]] std::string name_of(Bus bus, std::size_t a, std::size_t b) const {
    const std::string_view way = b == outward ? "out of" : "into";
    switch (bus) {
      case Bus::memory:
        return fmt::format("memory of socket {}", a);
      case Bus::sockets:
        return fmt::format("socket {} to socket {}", a, b);
      case Bus::pcie:
        return fmt::format("PCIe {} {}", way, above_what(a));
      case Bus::root:
        return fmt::format("root complex of socket {}, {} GPUs", a, way);
      case Bus::port:
        return fmt::format("port of {}", node_.adapters[a].name);
      case Bus::gpudirect:
        return fmt::format("GPUDirect {} {}", way, node_.adapters[a].name);
      case Bus::gpu_pair:
        return fmt::format("NVLink from {} to {}", node_.gpus[a].name, node_.gpus[b].name);
      default:
        return fmt::format("NVLink {} {}, by {}", way, node_.gpus[a].name,
                           bus == Bus::gpu_switch ? "NVSwitch" : "its socket");
    }
  }

  void cross(Bus bus, std::size_t a, std::size_t b, Bandwidth bandwidth) {
    if (bandwidth.unlimited()) return;
    const auto [entry, is_new] = numbers_.try_emplace({bus, a, b}, links_.size());
    if (is_new) links_.push_back({bandwidth, name_of(bus, a, b)});
    route_.add(entry->second, bandwidth);
  }

  void cross_pcie(Location end, std::size_t first_level, std::size_t direction) {
    const std::vector<std::size_t>& levels = device(end).pcie;
    for (std::size_t level = first_level; level < levels.size(); ++level) {
      cross(Bus::pcie, levels[level], direction,
            node_.pcie[levels[level]] * pcie_efficiency_().value);
    }
    if (end.kind == PlaceKind::adapter)
      cross(Bus::port, end.index, direction, device(end).port_rate);
  }

  void cross_nvlink(Bus bus, std::size_t a, std::size_t b, Bandwidth raw) {
    node_.nvlink_keys.commit();
    cross(bus, a, b, raw * nvlink_efficiency_().value);
  }

  void cross_to_nvswitch(Location location, std::size_t direction) {
    if (location.kind != PlaceKind::gpu || !node_.gpu_to_switch.contains(location.index)) return;
    cross_nvlink(Bus::gpu_switch, location.index, direction,
                 node_.gpu_to_switch.at(location.index));
    if (direction == outward) route_.latency += nvlink_latency_();
  }

  void cross_sockets(std::size_t from, std::size_t to) {
    if (from == to) return;
    cross(Bus::sockets, from, to, system_.get(param::socket_link_bandwidth));
    route_.latency += system_.get(param::socket_link_latency);
  }

  [[nodiscard]] bool is_coherent(Location location) const {
    return location.kind == PlaceKind::gpu && node_.gpu_to_socket.contains(location.index);
  }

  void cross_to_own_socket(Location location, std::size_t direction) {
    if (is_coherent(location)) {
      cross_nvlink(Bus::gpu_socket, location.index, direction,
                   node_.gpu_to_socket.at(location.index));
      route_.latency += nvlink_latency_();
    } else {
      cross_pcie(location, 0, direction);
      route_.latency += pcie_latency_();
    }
  }

  void touch_memory(std::size_t socket) { cross(Bus::memory, socket, 0, memory_bandwidth_()); }

  void go_to_memory(Location from, std::size_t socket) {
    if (from.kind != PlaceKind::memory) {
      cross_to_own_socket(from, outward);
      cross_sockets(device(from).socket, socket);
    }
    touch_memory(socket);
  }

  void go_from_memory(std::size_t socket, Location to) {
    cross_sockets(socket, to.kind == PlaceKind::memory ? to.index : device(to).socket);
    if (to.kind != PlaceKind::memory) cross_to_own_socket(to, inward);
  }

  // The bounce buffer is beside the GPU. Chunks are pipelined, so all links work at once.
  void stage(Location from, Location to) {
    const std::size_t socket = device(from.kind == PlaceKind::gpu ? from : to).socket;
    go_to_memory(from, socket);
    (from.kind == PlaceKind::gpu ? route_.copies[0] : route_.between) = route_.narrowest();
    const std::size_t first = route_.hops.size();
    touch_memory(socket);
    go_from_memory(socket, to);
    (to.kind == PlaceKind::gpu ? route_.copies[1] : route_.between) = route_.narrowest(first);
  }

  // Zero if they have no link.
  [[nodiscard]] Bandwidth rate_between(std::size_t from, std::size_t to) const {
    const auto pair = node_.gpu_to_gpu.find({from, to});
    return pair == node_.gpu_to_gpu.end() ? Bandwidth{0} : pair->second;
  }

  void cross_pair(std::size_t from, std::size_t to) {
    cross_nvlink(Bus::gpu_pair, from, to, rate_between(from, to));
    route_.latency += nvlink_latency_();
  }

  bool go_by_nvlink(Location from, Location to) {
    if (from.kind != to.kind) return false;
    if (rate_between(from.index, to.index) != Bandwidth{0}) {
      cross_pair(from.index, to.index);
    } else if (node_.gpu_to_switch.contains(from.index) && node_.gpu_to_switch.contains(to.index)) {
      cross_to_nvswitch(from, outward);
      cross_to_nvswitch(to, inward);
    } else {
      return system_.get(param::nvlink_relay) && go_by_relay(from.index, to.index);
    }
    return true;
  }

  bool go_by_relay(std::size_t from, std::size_t to) {
    const auto rate_through = [&](std::size_t gpu) {
      return std::min(rate_between(from, gpu), rate_between(gpu, to));
    };
    std::size_t best = from;
    for (std::size_t step = 1; step < node_.gpus.size(); ++step) {
      const std::size_t gpu = (from + step) % node_.gpus.size();
      if (rate_through(best) < rate_through(gpu)) best = gpu;
    }
    if (best == from) return false;
    cross_pair(from, best);
    cross_pair(best, to);
    return true;
  }

  // Peer access, or GPUDirect RDMA.
  bool go_by_pcie(Location from, Location to, bool rdma) {
    const Distance distance = distance_between(device(from), device(to));
    const bool are_peers = from.kind == to.kind;
    if (distance >
        distance_named(system_.get(are_peers ? param::peer_distance : param::gpudirect_distance)))
      return false;
    if (!are_peers && !(rdma && system_.get(param::gpudirect) && device(from).has_gpudirect &&
                        device(to).has_gpudirect))
      return false;
    if (!are_peers) {
      const bool leaves = to.kind == PlaceKind::adapter;
      cross(Bus::gpudirect, (leaves ? to : from).index, leaves ? inward : outward,
            system_.get(param::gpudirect_bandwidth));
    }
    if (const std::size_t shared = shared_pcie_links(device(from), device(to)); shared > 0) {
      cross_pcie(from, shared, outward);
      cross_pcie(to, shared, inward);
      route_.latency += pcie_latency_();
      return true;
    }
    cross_to_own_socket(from, outward);
    const bool writes = to.kind == PlaceKind::gpu;
    if (const Location gpu = writes ? to : from; !is_coherent(gpu)) {
      cross(Bus::root, device(gpu).socket, writes ? inward : outward,
            system_.get(writes ? param::root_write_bandwidth : param::root_read_bandwidth));
    }
    cross_sockets(device(from).socket, device(to).socket);
    cross_to_own_socket(to, inward);
    return true;
  }

  const System& system_;
  const Node& node_;
  std::vector<NodeTopology::Link>& links_;
  Tracked<Fraction> pcie_efficiency_ = system_.tracked(param::pcie_efficiency);
  Tracked<Fraction> nvlink_efficiency_ = system_.tracked(param::nvlink_efficiency);
  Tracked<Time> pcie_latency_ = system_.tracked(param::pcie_latency);
  Tracked<Time> nvlink_latency_ = system_.tracked(param::nvlink_latency);
  Tracked<Bandwidth> memory_bandwidth_ = system_.tracked(param::memory_bandwidth);
  std::map<std::tuple<Bus, std::size_t, std::size_t>, std::size_t> numbers_;
  Route route_;
};

}  // namespace

NodeTopology::NodeTopology(const System& system, const Node& node)
    : sockets_(node.sockets),
      gpus_(node.gpus.size()),
      places_(sockets_ + gpus_ + node.adapters.size() + 1) {
  std::vector<Location> locations;
  for (const auto& [kind, count] :
       {std::pair(PlaceKind::memory, sockets_), std::pair(PlaceKind::gpu, gpus_),
        std::pair(PlaceKind::adapter, node.adapters.size())}) {
    for (std::size_t index = 0; index < count; ++index) locations.push_back({kind, index});
  }
  locations.push_back({PlaceKind::nvswitch, 0});
  PathFinder finder(system, node, links_);
  for (const bool rdma : {true, false}) {
    for (const Location from : locations) {
      for (const Location to : locations) {
        Path& path = paths_.emplace_back(Path{{}, system.deferred_reads()});
        path.route = path.keys.collect([&] { return finder.find(from, to, rdma); });
      }
    }
  }
}

}  // namespace collsim
