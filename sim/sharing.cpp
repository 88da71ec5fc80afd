#include "sim/sharing.hpp"

#include <algorithm>

namespace collsim::sim {

void Sharing::fire_ended(Time now) {
  ends_.advance_to(now);
  ended_.clear();
  collect(ended_);
  if (!std::ranges::is_sorted(ended_, {}, &Flow::serial))
    std::ranges::sort(ended_, {}, &Flow::serial);
  for (Flow* flow : ended_) flow->fire();
}

void Sharing::collect(std::vector<Flow*>& ended) {
  while (Event* event = ends_.take_due()) ended.push_back(static_cast<Flow*>(event));
}

}  // namespace collsim::sim
