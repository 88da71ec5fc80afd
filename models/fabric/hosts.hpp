#pragma once

#include <string>
#include <vector>

#include "models/fabric/graph.hpp"

namespace collsim {

struct Host {
  std::string name;
  int line = 0;
  // The port that each cabled adapter uses, in the order of the adapters' names.
  std::vector<std::size_t> ports;
};

// A dump has no hosts: by convention an adapter is described as "<host> <device>". One that is not
// is a host of its own. In natural name order.
std::vector<Host> find_hosts(const FabricGraph& graph);

}  // namespace collsim
