#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "algorithms/core/machine_summary.hpp"
#include "algorithms/core/variant.hpp"

namespace collsim {

bool has_estimate(const Variant& variant);
std::optional<Cost> estimate(const Variant& variant, const Job& job,
                             const detail::MachineSummary& machine);

// What `--algorithm wanted` runs for a job: the cheapest variant by formula for "auto", the
// cheapest of each algorithm for "all", or the one named. Throws an InputError if none can serve.
std::vector<Variant> select(const Registry& registry, std::string_view wanted, const Job& job,
                            const detail::MachineSummary& machine);

// The few variants that could be the fastest, in the order of their formulas. The first is the one
// that `select` gives for "auto".
std::vector<Variant> shortlist(const Registry& registry, const Job& job,
                               const detail::MachineSummary& machine);

// The job with a whole number of the algorithm's granules.
Job rounded_for(const Variant& variant, Job job);

// Throws an InputError with the reason, and the algorithms that can serve the job.
void require_able(const Registry& registry, const Variant& variant, const Job& job,
                  const detail::MachineSummary& machine);

}  // namespace collsim
