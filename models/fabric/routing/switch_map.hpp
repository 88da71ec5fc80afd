#pragma once

#include <span>

#include "models/fabric/fabric.hpp"
#include "models/fabric/graph.hpp"

namespace collsim {

// The switches of a fabric, numbered from 0, and the cables that still work.
class SwitchMap {
 public:
  using Switch = std::uint32_t;
  using Hops = std::vector<std::uint16_t>;
  static constexpr Switch no_switch = UINT32_MAX;
  static constexpr std::uint16_t unreachable = UINT16_MAX;

  // A cable as seen from one of its ends.
  struct Exit {
    Switch peer = no_switch;
    std::uint32_t link = 0;
    int port = 0;
  };

  SwitchMap(const Fabric& fabric, LinkFaults link_faults);

  [[nodiscard]] const FabricGraph& graph() const { return graph_; }
  [[nodiscard]] Switch switches() const { return static_cast<Switch>(devices_.size()); }
  [[nodiscard]] const Device& device(Switch chip) const { return graph_.devices[devices_[chip]]; }
  // The cables to other switches, in port order.
  [[nodiscard]] std::span<const Exit> exits(Switch chip) const { return exits_[chip]; }
  // The adapters and services on a switch, in port order.
  [[nodiscard]] std::span<const std::size_t> end_ports(Switch chip) const {
    return end_ports_[chip];
  }
  // The cable of an adapter port; unset if it has failed. The peer is no_switch if the cable leads
  // straight to another adapter.
  [[nodiscard]] const std::optional<Exit>& uplink(std::size_t end_port) const {
    return uplinks_[end_port];
  }
  // Two ports have the same component if and only if they can reach each other.
  [[nodiscard]] std::size_t component_of(std::size_t end_port) const;
  // The switches that have a host's adapter.
  [[nodiscard]] std::vector<Switch> leaves() const;

  // The hops from each switch to the nearest of `chips`.
  [[nodiscard]] Hops measure_from(const std::vector<Switch>& chips) const;
  // The hops from each switch to `chip`, cached.
  [[nodiscard]] const Hops& hops_to(Switch chip) const;

  [[nodiscard]] Bandwidth rate(std::size_t link) const;
  // Adds a link and its buses to `route`. Returns their latency, plus that of any switch at the far
  // end.
  Time cross(std::size_t link, float share, Route& route) const;

 private:
  void find_components();

  const FabricGraph& graph_;
  LinkFaults link_faults_;
  Time switch_latency_;
  std::vector<std::size_t> devices_;
  std::vector<std::vector<Exit>> exits_;
  std::vector<std::vector<std::size_t>> end_ports_;
  std::vector<std::optional<Exit>> uplinks_;  // by device
  std::vector<Switch> components_;
  mutable std::vector<Hops> hops_;
};

}  // namespace collsim
