// The scatter and the allgather of a scatter-allgather broadcast, with one block for each position.
#pragma once

#include "algorithms/patterns/ring.hpp"
#include "collsim/registry.hpp"

namespace collsim {

// Scatters down a binomial tree, within one buffer. Empty runs of blocks are not sent.
Task scatter_in_place(Comm comm, FromRoot places, Blocks blocks);
Cost binomial_scatter_cost(const CostModel& model, double bytes);

// Allgather by recursive doubling. If the upper half is short of ranks, the lower half forwards its
// blocks internally, as in MPICH.
Task gather_by_doubling(Comm comm, FromRoot places, Blocks blocks);
Cost doubling_cost(const CostModel& model, double bytes);

}  // namespace collsim
