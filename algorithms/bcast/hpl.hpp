#pragma once

#include "algorithms/patterns/tree.hpp"

namespace collsim {

// The caller's neighbours in HPL's BCAST 0 to 3.
TreeNeighbors hpl_ring_neighbors(const FromRoot& places, bool is_modified, bool has_two_rings);

}  // namespace collsim
