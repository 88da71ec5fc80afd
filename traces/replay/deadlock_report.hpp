#pragma once

#include "traces/replay/graph.hpp"

namespace collsim::replay {

// For each step of a rank: how many moments it still waits for, or else this.
using Needs = std::vector<std::uint32_t>;
constexpr std::uint32_t has_ended = UINT32_MAX;

struct Waiter {
  int rank = 0;
  const TraceOp* op = nullptr;
};

// Why a graph stopped short, from the sends and receives that are without a partner.
std::string deadlock_report(const Graph& graph, const std::vector<Needs>& needs,
                            const std::vector<Waiter>& unmatched);

}  // namespace collsim::replay
