#pragma once

#include "models/fabric/graph.hpp"

namespace collsim {

// A dump lists only adapters, described by convention as "<host> <device>". An adapter with any
// other description becomes a host of its own. A host's adapters are sorted by name.
std::vector<Host> find_hosts(const FabricGraph& graph);

}  // namespace collsim
