#include "models/node/interior.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "models/machine/params.hpp"
#include "models/node/params.hpp"

namespace collsim {
namespace {

enum class Kind : std::uint8_t { memory, gpu, adapter };
struct Site {
  Kind kind;
  std::size_t index;
};

class PathFinder {
 public:
  PathFinder(const System& system, const Node& node, std::vector<Bandwidth>& links)
      : system_(system), node_(node), links_(links) {}

  Route find(Site from, Site to) {
    route_ = {};
    if (from.kind == Kind::memory || to.kind == Kind::memory) {
      const std::size_t socket = from.kind == Kind::memory ? from.index : to.index;
      go_to_memory(from, socket);
      go_from_memory(socket, to);
    } else if (from.kind == to.kind && (from.kind == Kind::adapter || from.index == to.index)) {
      return {};
    } else if (!go_by_nvlink(from, to) && !go_by_pcie_switch(from, to)) {
      // The bounce buffer is beside the GPU. Chunks are pipelined, so all links work at once.
      const std::size_t socket = device(from.kind == Kind::gpu ? from : to).socket;
      go_to_memory(from, socket);
      go_from_memory(socket, to);
      route_.latency += system_.get(param::staging_latency);
    }
    return route_;
  }

 private:
  enum class Bus : std::uint8_t { memory, sockets, pcie, gpu_pair, gpu_switch, gpu_socket };
  // For a bus whose `b` is a direction.
  static constexpr std::size_t outward = 0;
  static constexpr std::size_t inward = 1;

  [[nodiscard]] const PcieDevice& device(Site site) const {
    return (site.kind == Kind::gpu ? node_.gpus : node_.adapters)[site.index];
  }

  void cross(Bus bus, std::size_t a, std::size_t b, Bandwidth bandwidth) {
    if (bandwidth.unlimited()) return;
    const auto [entry, is_new] = numbers_.try_emplace({bus, a, b}, links_.size());
    if (is_new) links_.push_back(bandwidth);
    if (std::ranges::count(route_.links, static_cast<LinkId>(entry->second)) == 0) {
      route_.add(entry->second, bandwidth);
    }
  }

  void cross_pcie(const PcieDevice& end, std::size_t first_level, std::size_t direction) {
    const double efficiency = system_.get(param::pcie_efficiency).value;
    for (std::size_t level = first_level; level < end.pcie.size(); ++level) {
      cross(Bus::pcie, end.pcie[level], direction, node_.pcie[end.pcie[level]] * efficiency);
    }
  }

  void cross_nvlink(Bus bus, std::size_t a, std::size_t b, Bandwidth raw) {
    cross(bus, a, b, raw * system_.get(param::nvlink_efficiency).value);
  }

  void cross_sockets(std::size_t from, std::size_t to) {
    if (from == to) return;
    cross(Bus::sockets, from, to, system_.get(param::socket_link_bandwidth));
    route_.latency += system_.get(param::socket_link_latency);
  }

  void cross_to_own_socket(Site site, std::size_t direction) {
    if (site.kind == Kind::gpu && node_.gpu_to_socket.contains(site.index)) {
      cross_nvlink(Bus::gpu_socket, site.index, direction, node_.gpu_to_socket.at(site.index));
      route_.latency += system_.get(param::nvlink_latency);
    } else {
      cross_pcie(device(site), 0, direction);
      route_.latency += system_.get(param::pcie_latency);
    }
  }

  void touch_memory(std::size_t socket) {
    cross(Bus::memory, socket, 0, system_.get(param::memory_bandwidth));
  }

  void go_to_memory(Site from, std::size_t socket) {
    if (from.kind != Kind::memory) {
      cross_to_own_socket(from, outward);
      cross_sockets(device(from).socket, socket);
    }
    touch_memory(socket);
  }

  void go_from_memory(std::size_t socket, Site to) {
    cross_sockets(socket, to.kind == Kind::memory ? to.index : device(to).socket);
    if (to.kind == Kind::memory) {
      touch_memory(to.index);
    } else {
      cross_to_own_socket(to, inward);
    }
  }

  bool go_by_nvlink(Site from, Site to) {
    if (from.kind != to.kind) return false;
    const auto& switched = node_.gpu_to_switch;
    if (const auto pair = node_.gpu_to_gpu.find({from.index, to.index});
        pair != node_.gpu_to_gpu.end()) {
      cross_nvlink(Bus::gpu_pair, from.index, to.index, pair->second);
    } else if (switched.contains(from.index) && switched.contains(to.index)) {
      cross_nvlink(Bus::gpu_switch, from.index, outward, switched.at(from.index));
      cross_nvlink(Bus::gpu_switch, to.index, inward, switched.at(to.index));
    } else {
      return false;
    }
    route_.latency += system_.get(param::nvlink_latency);
    return true;
  }

  bool go_by_pcie_switch(Site from, Site to) {
    const std::size_t shared = shared_pcie_links(device(from), device(to));
    if (from.kind == to.kind ? shared == 0 : !has_gpudirect(system_, device(from), device(to))) {
      return false;
    }
    cross_pcie(device(from), shared, outward);
    cross_pcie(device(to), shared, inward);
    route_.latency += system_.get(param::pcie_latency);
    return true;
  }

  const System& system_;
  const Node& node_;
  std::vector<Bandwidth>& links_;
  std::map<std::tuple<Bus, std::size_t, std::size_t>, std::size_t> numbers_;
  Route route_;
};

}  // namespace

Interior::Interior(const System& system, const Node& node)
    : sockets_(node.sockets),
      gpus_(node.gpus.size()),
      places_(sockets_ + gpus_ + node.adapters.size()) {
  std::vector<Site> sites;
  for (const auto& [kind, count] : {std::pair(Kind::memory, sockets_), std::pair(Kind::gpu, gpus_),
                                    std::pair(Kind::adapter, node.adapters.size())}) {
    for (std::size_t index = 0; index < count; ++index) sites.push_back({kind, index});
  }
  PathFinder finder(system, node, links_);
  for (const Site from : sites) {
    for (const Site to : sites) paths_.push_back(finder.find(from, to));
  }
}

bool has_gpudirect(const System& system, const PcieDevice& gpu, const PcieDevice& adapter) {
  return system.get(param::gpudirect) && shared_pcie_links(gpu, adapter) > 0;
}

}  // namespace collsim
