#pragma once

#include <vector>

#include "collsim/registry.hpp"

namespace collsim::test {

// The conformance suite. Each is a correct algorithm that leans on one of Comm's promises, so every
// back end must run it to the right result, with the same traffic.
const std::vector<Algorithm>& conformance_programs();

}  // namespace collsim::test
