#pragma once

#include <map>

#include "algorithms/check/contents.hpp"
#include "algorithms/core/runtime.hpp"
#include "algorithms/core/variant.hpp"

namespace collsim::checking {

struct SymbolicOutcome {
  detail::Traffic traffic;
  bool layout_mattered = false;
  std::map<std::pair<int, int>, detail::Traffic> sends{};  // by sender and receiver
};

// Data that a rank has received. Its round is the length of the longest chain of messages to it.
struct Delivery {
  int round = 0;
  int from = 0;  // the receiver itself, for an offload
  int to = 0;
  Snapshot data{};
};
// The job must already have passed the check.
std::vector<Delivery> list_deliveries(const Variant& variant, const Job& job, const Layout& layout);

// Runs one job with no buffering. An algorithm cannot see time, so a clean run stands for every
// timing. Throws a RunError with the full report at the first fault.
SymbolicOutcome run_symbolically(const Variant& variant, const Job& job, const Layout& layout,
                                 bool lists_sends = false);

}  // namespace collsim::checking
