#pragma once

#include "algorithms/patterns/tree.hpp"

namespace collsim {

// The caller's edges in HPL's BCAST 0 to 3.
Links hpl_ring_links(const FromRoot& places, bool is_modified, bool has_two_rings);

}  // namespace collsim
