#pragma once

#include "models/fabric/shapes/topology.hpp"

namespace collsim {

// What all cables of a generated fabric have in common. The adapters' come first, in their order,
// with the first link leaving the adapter; the topology's follow.
struct Cabling {
  Topology::Size size;
  Bandwidth rate;
  Time latency{};

  [[nodiscard]] std::size_t adapters() const { return std::size_t{size.nodes} * size.rails; }
  [[nodiscard]] std::size_t cable_of(Port port) const {
    return static_cast<std::size_t>(port.node) * size.rails + static_cast<std::size_t>(port.rail);
  }
};

// Routes over a topology's own paths. If damage leaves none, it searches the fabric's graph.
std::unique_ptr<Router> make_path_router(const Fabric& fabric, const Topology& topology,
                                         Cabling cabling, const LinkFaults& link_faults,
                                         Routing routing, std::uint64_t seed);

}  // namespace collsim
