// Runs the algorithm that the parameter `each` names once on every rail, on a share of the vector.
#pragma once

#include "collsim/registry.hpp"

namespace collsim {

Algorithm multi_rail_entry(Operation operation, const char* default_each);

}  // namespace collsim
