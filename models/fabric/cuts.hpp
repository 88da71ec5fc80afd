// The cuts of a fabric that bound the bandwidth between a job's nodes.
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

// One cut per level: single terminals, then terminals that share leaves, and so on upwards.
std::vector<Cut> cuts_by_level(const SwitchMap& map, std::span<const Terminal> terminals);
// The first half of the terminals against the second, at the maximum flow between them.
Cut bisection_of(const SwitchMap& map, std::span<const Terminal> terminals);
// A lower bound on the latency between any two terminals.
Time min_latency(const SwitchMap& map, std::span<const Terminal> terminals);

}  // namespace collsim
