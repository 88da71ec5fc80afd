// Where a fabric is narrow between a job's nodes.
#pragma once

#include <span>

#include "models/fabric/routing/switch_map.hpp"

namespace collsim {

// A division of terminals into parts. A terminal is a set of nodes that need no fabric among them.
struct Cut {
  std::vector<std::size_t> part_of;  // by terminal
  std::vector<double> capacities;    // in bytes a second, into a part and out of it
};
using Terminal = std::vector<NodeId>;

// Each terminal by itself, then those under the same leaves, and so on up through the levels.
std::vector<Cut> cuts_by_level(const SwitchMap& map, std::span<const Terminal> terminals);
// The first half of the terminals against the second, at the maximum flow between them.
Cut bisection_of(const SwitchMap& map, std::span<const Terminal> terminals);
// No message between two terminals is quicker.
Time min_latency(const SwitchMap& map, std::span<const Terminal> terminals);

}  // namespace collsim
