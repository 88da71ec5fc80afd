#pragma once

#include <vector>

#include "models/machine/placement.hpp"

namespace collsim {

// For GPUs with direct NVLinks: as many link-disjoint rings through the node's ranks as fit, with
// their ends spread over the adapters. Empty for other nodes.
std::vector<std::vector<int>> nvlink_rings(const Cluster& cluster,
                                           const std::vector<RankBinding>& bindings);

}  // namespace collsim
