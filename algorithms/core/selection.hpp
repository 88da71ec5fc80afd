#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "algorithms/core/machine_summary.hpp"
#include "algorithms/core/variant.hpp"

namespace collsim {

std::optional<Cost> estimate(const Variant& variant, const Job& job,
                             const detail::MachineSummary& machine);

// What `--algorithm wanted` runs for a job: the cheapest variant by formula for "auto", the
// cheapest of each algorithm for "all", or the one named. Throws an InputError if none can serve.
std::vector<Variant> select(const Registry& registry, std::string_view wanted, const Job& job,
                            const detail::MachineSummary& machine);

}  // namespace collsim
