#pragma once

#include <unordered_map>
#include <vector>

#include "algorithms/core/runtime.hpp"

namespace collsim::sim {

// A rank's signals to itself only order its own branches, and take no time. One branch may run far
// ahead of another, so they are counted, not queued.
class SelfSignals {
 public:
  explicit SelfSignals(detail::Runtime& runtime) : runtime_(runtime) {}

  void signal(const detail::Action& action) {
    Tally& tally = tally_of(action);
    if (tally.waits.empty()) {
      ++tally.signals;
      return;
    }
    runtime_.complete(*tally.waits.front());
    tally.waits.erase(tally.waits.begin());
  }

  void wait(detail::Action& action) {
    Tally& tally = tally_of(action);
    if (tally.signals == 0) {
      tally.waits.push_back(&action);
      return;
    }
    --tally.signals;
    runtime_.complete(action);
  }

 private:
  struct Tally {
    std::uint64_t signals = 0;
    std::vector<detail::Action*> waits;
  };

  // Contexts are hashes, so neighbouring values are free.
  Tally& tally_of(const detail::Action& action) {
    return tallies_[action.context + static_cast<std::uint64_t>(action.rank)];
  }

  detail::Runtime& runtime_;
  std::unordered_map<std::uint64_t, Tally> tallies_;
};

}  // namespace collsim::sim
