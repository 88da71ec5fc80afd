#pragma once

#include "models/fabric/shapes/topology.hpp"

namespace collsim {

// The rate, latency and numbering of a generated fabric's cables. Adapter cables come first, each
// with its first link leaving the adapter. The topology's cables follow.
struct Cabling {
  Topology::Size size;
  Bandwidth rate;
  Time latency{};

  [[nodiscard]] std::size_t adapters() const { return std::size_t{size.nodes} * size.rails; }
  [[nodiscard]] std::size_t cable_of(Port port) const {
    return static_cast<std::size_t>(port.node) * size.rails + static_cast<std::size_t>(port.rail);
  }
};

// Routes over a topology's computed paths. If faults break them all, it searches the fabric's
// graph.
std::unique_ptr<Router> make_path_router(const Fabric& fabric, const Topology& topology,
                                         Cabling cabling, const LinkFaults& link_faults,
                                         Routing routing, std::uint64_t seed);

}  // namespace collsim
