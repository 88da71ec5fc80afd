#pragma once

#include "algorithms/core/machine_summary.hpp"
#include "algorithms/core/variant.hpp"

namespace collsim::replay {

// One call as GOAL, with the machine's times for copies and reductions. The job must have no
// offloads, which GOAL cannot express.
std::string export_goal(const Variant& variant, const Job& job, const Layout& layout,
                        const detail::MachineSummary& machine);

}  // namespace collsim::replay
