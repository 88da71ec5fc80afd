#pragma once

#include "models/fabric/fabric.hpp"
#include "models/fabric/routing/routing.hpp"

namespace collsim {

// Routes over any fabric, by its graph. `roots` are devices, for up/down.
std::unique_ptr<Router> make_graph_router(const Fabric& fabric, const LinkFaults& link_faults,
                                          Routing routing, std::uint64_t seed,
                                          const std::vector<std::size_t>& roots = {});

}  // namespace collsim
