#pragma once

#include <map>

#include "algorithms/core/runtime.hpp"
#include "algorithms/core/variant.hpp"

namespace collsim::checking {

struct SymbolicOutcome {
  detail::Traffic traffic;
  bool layout_mattered = false;
  std::map<std::pair<int, int>, detail::Traffic> sends{};  // by sender and receiver
};

// Runs one job with no buffering. An algorithm cannot see time, so a clean run stands for every
// timing. Throws a RunError with the full report at the first fault.
SymbolicOutcome run_symbolically(const Variant& variant, const Job& job, const Layout& layout,
                                 bool lists_sends = false);

}  // namespace collsim::checking
