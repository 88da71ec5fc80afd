// A fabric as a graph of devices and cables.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/fabric/route.hpp"

namespace collsim {

// Adapters do not forward, so each of their ports is a device of its own.
struct Device {
  // A service port is a routing destination that runs no ranks: a SHARP aggregation node or a
  // router.
  enum class Kind : std::uint8_t { switch_chip, adapter_port, service_port };

  Kind kind = Kind::switch_chip;
  std::string id;  // the same for all ports of an adapter
  std::string description{};
  std::uint64_t guid = 0;
  int line = 0;
  int ports = 0;  // the highest in use

  [[nodiscard]] bool is_switch() const { return kind == Kind::switch_chip; }
  [[nodiscard]] const std::string& name() const { return description.empty() ? id : description; }
};

// Cable c has two links: 2c leaves its first end, and 2c + 1 its second.
struct Cable {
  std::array<std::size_t, 2> ends{};
  std::array<int, 2> ports{};
  std::optional<Bandwidth> rate{};  // unset if the system's keys give it; likewise the latency
  std::optional<Time> latency{};
  int count = 1;  // above 1 for a load-balanced trunk of cables, each of `rate`

  [[nodiscard]] Bandwidth total() const { return rate.value_or(Bandwidth{}) * count; }
};

// A resource that the traffic of several cables crosses, such as a backplane.
struct Bus {
  Bandwidth rate;
  Time latency{};
  bool is_shared = true;  // otherwise each flow may have the whole rate
};

struct Host {
  std::string name;
  int line = 0;
  std::vector<std::size_t> ports{};  // the device that each of its cabled adapters uses
  std::optional<int> block{};
};

struct FabricGraph {
  std::vector<Device> devices;
  std::vector<Cable> cables;
  std::vector<Bus> buses;  // their links follow the cables'
  std::multimap<std::size_t, std::size_t> buses_of_link;
  // The hosts available to jobs come first, in NodeId order.
  std::vector<Host> hosts;

  std::size_t add(Device device) {
    devices.push_back(std::move(device));
    return devices.size() - 1;
  }
  // Connects the next free port of each device.
  Cable& connect(std::size_t first, std::size_t second) {
    return cables.emplace_back(
        Cable{{first, second}, {++devices[first].ports, ++devices[second].ports}});
  }
  // Adds an adapter to the host and cables it to the switch. The cable's first end is the adapter.
  Cable& plug(std::size_t host, std::size_t switch_chip);

  [[nodiscard]] std::size_t device_of(Port port) const {
    return hosts[static_cast<std::size_t>(port.node)].ports[static_cast<std::size_t>(port.rail)];
  }
  [[nodiscard]] bool joins_switches(const Cable& cable) const {
    return devices[cable.ends[0]].is_switch() && devices[cable.ends[1]].is_switch();
  }
  // Such as "leaf0[5] -- spine4[1]".
  [[nodiscard]] std::string describe(const Cable& cable) const;
  // Such as "leaf0[5] -> spine4[1]".
  [[nodiscard]] std::string name_of(LinkId link) const;
};

}  // namespace collsim
