#include "sim/engine/flow_solver.hpp"

#include <algorithm>

namespace collsim::sim {

void FlowSolver::fire_ended(Time now) {
  ends_.advance_to(now);
  ended_.clear();
  collect(ended_);
  if (!std::ranges::is_sorted(ended_, {}, &Flow::serial))
    std::ranges::sort(ended_, {}, &Flow::serial);
  for (std::size_t at = 0; at < ended_.size(); ++at) {
    if (at + 3 * lookahead < ended_.size()) {
      detail::prefetch(ended_[at + 3 * lookahead], typical_flow_bytes);
      ended_[at + 2 * lookahead]->prefetch_actions();
      ended_[at + lookahead]->prefetch_fibers();
    }
    ended_[at]->fire();
  }
}

std::vector<FlowSolver::RemainingFlow> FlowSolver::withdraw(std::vector<Flow*> flows) {
  std::ranges::sort(flows);
  return withdraw_if([&](const Flow& flow) { return std::ranges::binary_search(flows, &flow); });
}

void FlowSolver::collect(std::vector<Flow*>& ended) {
  while (Event* event = ends_.take_due()) ended.push_back(static_cast<Flow*>(event));
}

}  // namespace collsim::sim
