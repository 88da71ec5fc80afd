#pragma once

#include <vector>

#include "collsim/token_routing.hpp"

namespace collsim {

// The share of all tokens that picks each expert. The shares are log-normal, but at most 1. They
// sum to top_k, and their standard deviation over their mean is the spec's skew.
std::vector<double> expert_popularity(const RoutingSpec& spec);

}  // namespace collsim
