#pragma once

#include <functional>
#include <vector>

#include "algorithms/check/grid.hpp"

namespace collsim::checking {

// Each element of a result has a term for every rank, so the work grows as the cube of the ranks.
constexpr int max_checked_ranks = 512;

// Stops at the first fault. A variant that refuses every job passes, with no runs.
CheckResult check_variant(const Variant& variant, const std::vector<int>& ranks, Depth depth,
                          const std::function<void()>& after_each_count = {});

// The rank counts on which to check a variant. Parameter combinations multiply, so a variant that
// changes several parameters gets only the small counts.
std::vector<int> rank_counts_for(std::vector<int> ranks, const Variant& variant);

// Runs exactly this job symbolically. Throws a RunError with the report, or an InputError past
// max_checked_ranks.
void verify(const Variant& variant, const Job& job, const Layout& layout);

// The report on an algorithm none of whose variants ran.
std::string nothing_checked(const Variant& variant);

}  // namespace collsim::checking
