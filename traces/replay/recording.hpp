#pragma once

#include "traces/replay/graph.hpp"

namespace collsim::replay {

// One call as sends, receives, and computations at the machine's rates for copies and reductions.
// The job must have no offloads.
Graph record_call(const Variant& variant, const Job& job, const Layout& layout,
                  const detail::MachineSummary& machine);

}  // namespace collsim::replay
