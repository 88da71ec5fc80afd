#pragma once

#include <vector>

#include "models/machine/placement.hpp"

namespace collsim {

// Where only some GPUs are joined by NVLink: as many rings through the seats as can run at once,
// each on links of its own, and with their ends spread over the adapters. Otherwise none.
std::vector<std::vector<int>> nvlink_rings(const Cluster& cluster,
                                           const std::vector<RankBinding>& bindings);

}  // namespace collsim
