// Blocks, one for each position, that go out from a root and then to everyone.
#pragma once

#include "algorithms/patterns/ring.hpp"
#include "collsim/registry.hpp"

namespace collsim {

// Down a binomial tree, each to its place in the same buffer. Empty runs are not sent.
Task scatter_in_place(Comm comm, FromRoot places, Blocks blocks);
Cost binomial_scatter_cost(const CostModel& model, double bytes);

// Recursive doubling. Where a half has too few members, the other passes its blocks on within
// itself.
Task gather_by_doubling(Comm comm, FromRoot places, Blocks blocks);
Cost doubling_cost(const CostModel& model, double bytes);

}  // namespace collsim
