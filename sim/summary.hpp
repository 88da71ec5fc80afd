#pragma once

#include "algorithms/core/machine_summary.hpp"
#include "collsim/registry.hpp"
#include "models/machine/machine.hpp"

namespace collsim::sim {

Offloads offloads_of(const Cluster& cluster);

// What the cost formulas need to know of a machine, taken from the same Costs that a run plays.
detail::MachineSummary summarize(const Machine& machine, Memory memory, bool cyclic);

}  // namespace collsim::sim
