#pragma once

#include <functional>
#include <vector>

#include "algorithms/core/variant.hpp"

namespace collsim::checking {

// Each element of a result has a term for every rank, so the work grows as the cube of this.
constexpr int most_checked_ranks = 512;

// Checks some variants of one algorithm at some rank counts, and stops at the first fault.
CheckResult check_variants(const std::vector<Variant>& variants, const std::vector<int>& ranks,
                           const std::function<void()>& after_each_count = {});

}  // namespace collsim::checking
