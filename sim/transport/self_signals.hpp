#pragma once

#include <unordered_map>
#include <vector>

#include "algorithms/core/runtime.hpp"

namespace collsim::sim {

// A rank's signals to itself only order its own fibers, and take no time. One fiber may run far
// ahead of another, so signals are counted, not queued.
class SelfSignals {
 public:
  explicit SelfSignals(detail::Runtime& runtime) : runtime_(runtime) {}

  void signal(const detail::Action& action) {
    Counter& counter = counter_of(action);
    if (counter.waits.empty()) {
      ++counter.signals;
      return;
    }
    runtime_.complete(*counter.waits.front());
    counter.waits.erase(counter.waits.begin());
  }

  void wait(detail::Action& action) {
    Counter& counter = counter_of(action);
    if (counter.signals == 0) {
      counter.waits.push_back(&action);
      return;
    }
    --counter.signals;
    runtime_.complete(action);
  }

 private:
  struct Counter {
    std::uint64_t signals = 0;
    std::vector<detail::Action*> waits;
  };

  // A context is a hash, so adding the rank does not collide with another context.
  Counter& counter_of(const detail::Action& action) {
    return counters_[action.context + static_cast<std::uint64_t>(action.rank)];
  }

  detail::Runtime& runtime_;
  std::unordered_map<std::uint64_t, Counter> counters_;
};

}  // namespace collsim::sim
