#pragma once

#include <string_view>
#include <vector>

#include "models/fabric/graph.hpp"

namespace collsim {

// Both throw an InputError that reads on from a key.
// The switch with that id or description, or the adapters of the host or the one with that name.
std::vector<std::size_t> devices_named(const FabricGraph& graph, std::string_view name);
// Those of "leaf0", the one at "leaf0[3]", or those between two: "leaf0--spine1".
std::vector<std::size_t> cables_named(const FabricGraph& graph, std::string_view name);

}  // namespace collsim
