#pragma once

#include <functional>
#include <vector>

#include "algorithms/check/grid.hpp"

namespace collsim::checking {

// Each element of a result has a term for every rank, so the work grows as the cube of this.
constexpr int max_checked_ranks = 512;

// Stops at the first fault. A variant that refuses every job passes, with no runs.
CheckResult check_variant(const Variant& variant, const std::vector<int>& ranks, Depth depth,
                          const std::function<void()>& after_each_count = {});

// The rank counts for one of an algorithm's declared variants. Their number multiplies, so those
// that change several parameters at once get only the small counts.
std::vector<int> share_of(std::vector<int> ranks, const Variant& variant);

// Runs the very job symbolically. Throws a RunError with the report, or an InputError past the
// limit.
void verify(const Variant& variant, const Job& job, const Layout& layout);

// The report on an algorithm none of whose variants ran.
std::string nothing_checked(const Variant& variant);

}  // namespace collsim::checking
