#pragma once

#include <optional>
#include <vector>

#include "algorithms/core/runtime.hpp"
#include "sim/transport/message.hpp"

namespace collsim::sim {

// The events that a computing rank has not yet noticed.
struct DeferredEvents {
  bool is_computing = false;
  std::optional<Time> latest;  // when the last event was added
  std::vector<Message*> requests_to_send;
  std::vector<Message*> arrivals;
  std::vector<detail::Action*> completions;
};

// Decides when a rank learns that an action has ended: at once, or at its next call into the
// library, as in an MPI without a progress thread.
class HostProgress {
 public:
  HostProgress(const RankMap& rank_map, EventQueue& queue, detail::Runtime& runtime)
      : queue_(queue),
        runtime_(runtime),
        deferred_(rank_map.point().overlap.computes ? rank_map.ranks() : 0) {}

  // For an action that the rank's own core or GPU finishes, which needs no poll to be seen.
  void complete_at(detail::Action& action, Time time) {
    if (time == queue_.now()) {
      runtime_.complete(action);
    } else {
      schedule(action, time, false);
    }
  }
  // For an action that ends in the network, which a computing rank notices only later.
  void complete_when_polled(detail::Action& action, Time time) {
    if (deferred_.empty()) {
      complete_at(action, time);
    } else {
      schedule(action, time, true);
    }
  }
  // Suspends the running fiber. Even if `time` is now, events already due come first.
  Request sleep_until(Time time);

  // The lists in which the caller must queue an event for a computing rank. Null if the rank is
  // making progress, and so handles the event at once.
  [[nodiscard]] DeferredEvents* deferred_for(WorldRank rank) {
    DeferredEvents* deferred =
        deferred_.empty() ? nullptr : &deferred_[static_cast<std::size_t>(rank)];
    if (deferred == nullptr || !deferred->is_computing) return nullptr;
    deferred->latest = queue_.now();
    return deferred;
  }

  // The next three functions act on the running rank. While progress is off, its arrivals and
  // completions are queued. `progress` drains them once, as MPI_Test does.
  void set_progress(bool is_on);
  void progress();
  // The time since the last event was queued, or 0 if no event is queued.
  [[nodiscard]] Time time_since_last_event() const;

 private:
  struct Completion final : Event {
    HostProgress* owner = nullptr;
    detail::Action* action = nullptr;
    bool needs_progress = false;
    void fire() override;
  };

  void schedule(detail::Action& action, Time time, bool needs_progress);

  EventQueue& queue_;
  detail::Runtime& runtime_;
  std::vector<DeferredEvents> deferred_;  // by rank; empty if no rank ever computes
  detail::Pool<Completion> completions_;
};

}  // namespace collsim::sim
