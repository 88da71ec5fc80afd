#pragma once

#include "models/fabric/graph.hpp"

namespace collsim {

// A dump has no hosts: by convention an adapter is described as "<host> <device>". One that is not
// is a host of its own. Each has its adapters in the order of their names.
std::vector<Host> find_hosts(const FabricGraph& graph);

}  // namespace collsim
