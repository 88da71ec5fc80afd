#pragma once

#include "traces/replay/graph.hpp"

namespace collsim::replay {

// For each step of a rank: the number of events that it still waits for, or has_ended.
using WaitCounts = std::vector<std::uint32_t>;
constexpr std::uint32_t has_ended = UINT32_MAX;

struct RankOp {
  int rank = 0;
  const TraceOp* op = nullptr;
};

// Explains why a replay did not finish, given its unmatched sends and receives.
std::string deadlock_report(const Graph& graph, const std::vector<WaitCounts>& wait_counts,
                            const std::vector<RankOp>& unmatched);

}  // namespace collsim::replay
