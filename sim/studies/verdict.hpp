// Whether a cluster is as fast as its system says, and if not, which parts may be to blame.
#pragma once

#include "sim/studies/comparison.hpp"

namespace collsim::studies {

// A few lines, of which the first begins with "Verdict: ".
std::string verdict_on(const LogSet& set, const Comparison& comparison);

}  // namespace collsim::studies
