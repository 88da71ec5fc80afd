#pragma once

#include "sim/plan/plan.hpp"

namespace collsim::plan {

// The messages of a plan's one call, as a GOAL file. The request must not allow offloads.
std::string export_goal(const Plan& plan);

}  // namespace collsim::plan
