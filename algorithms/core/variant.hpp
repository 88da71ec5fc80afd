#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "algorithms/core/layout.hpp"
#include "collsim/registry.hpp"
#include "models/base/errors.hpp"

namespace collsim {

// Every combination of the declared values, the defaults first.
std::vector<Variant> variants_of(const Algorithm& algorithm);

// The assignments that set a parameter to a variant: "between=knomial,between.radix=3".
std::string nested(std::string_view parameter, std::string_view variant);

// Puts the algorithm and the job into the first line of a fault that a back end has raised.
RunError report_fault(const Variant& variant, const Job& job, const Layout& layout,
                      const std::exception& fault);

}  // namespace collsim
