// Stands in for a model's gate: draws the experts that each block of tokens picks.
#pragma once

#include <vector>

#include "algorithms/core/layout.hpp"
#include "collsim/token_routing.hpp"

namespace collsim {

// The blocks that each rank's tokens are cut into.
int blocks_for(const RoutingSpec& spec, int ranks);

// top_k different experts for each block of each rank. The spec must be valid.
std::vector<int> choose_experts(const RoutingSpec& spec, const Layout& layout);

}  // namespace collsim
