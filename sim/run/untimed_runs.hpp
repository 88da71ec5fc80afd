// Runs of an algorithm with no clock.
#pragma once

#include "sim/nic/nic.hpp"

namespace collsim::sim {

// Leaves the NICs in the state that an earlier call would have. Where that state can matter, this
// runs the algorithm once, which takes a fraction of the time of simulating it. Returns true if
// it shortened a declared loop.
bool warm_up(const RankMap& rank_map, Nic& nic, bool shortens_loops);

// Estimates the messages of one call, for an algorithm that has no cost formula. It runs a sample
// of the ranks, each without its peers. Returns 0 if the algorithm cannot run that way.
double count_messages(const Point& point);

}  // namespace collsim::sim
