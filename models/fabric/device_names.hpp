#pragma once

#include <string_view>
#include <vector>

#include "models/fabric/graph.hpp"

namespace collsim {

// Both throw an InputError whose message follows a key's name.

// A switch by its id or description, all adapters of a host, or one adapter.
std::vector<std::size_t> devices_named(const FabricGraph& graph, std::string_view name);
// All cables of "leaf0", the cable at port "leaf0[3]", or the cables "leaf0--spine1".
std::vector<std::size_t> cables_named(const FabricGraph& graph, std::string_view name);

}  // namespace collsim
