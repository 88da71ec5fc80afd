#pragma once

#include "sim/run/simulation.hpp"

namespace collsim::sim {

// Roughly how many messages one call sends, for an algorithm that has no cost formula. A few ranks
// are played, each alone. 0 for an algorithm that cannot run so.
double count_messages(const Point& point);

}  // namespace collsim::sim
