#include "sim/transport/host_progress.hpp"

#include <utility>

#include "sim/transport/protocol.hpp"

namespace collsim::sim {

void HostProgress::schedule(detail::Action& action, Time time, bool needs_progress) {
  Completion& completion = completions_.take();
  completion.owner = this;
  completion.action = &action;
  completion.needs_progress = needs_progress;
  queue_.schedule(completion, time);
}

void HostProgress::Completion::fire() {
  if (DeferredEvents* deferred = needs_progress ? owner->deferred_for(action->rank) : nullptr) {
    deferred->completions.push_back(action);
  } else {
    owner->runtime_.complete(*action);
  }
  owner->completions_.give_back(*this);
}

Request HostProgress::sleep_until(Time time) {
  detail::Action& action = runtime_.prepare(detail::Action::pause, {});
  schedule(action, time, false);
  return runtime_.request_for(action);
}

void HostProgress::set_progress(bool is_on) {
  if (deferred_.empty()) return;
  if (is_on) progress();
  deferred_[static_cast<std::size_t>(runtime_.running().rank)].is_computing = !is_on;
}

// Handles only the events already queued. Any that they cause wait for the next call, so one call
// advances an algorithm by at most one round.
void HostProgress::progress() {
  DeferredEvents* deferred = deferred_for(runtime_.running().rank);
  if (deferred == nullptr) return;
  const DeferredEvents due = std::exchange(*deferred, {});
  for (detail::Action* action : due.completions) runtime_.complete(*action);
  for (Message* message : due.arrivals) message->protocol->deliver(*message);
  for (Message* message : due.requests_to_send) message->protocol->on_match(*message);
  deferred->is_computing = true;
}

Time HostProgress::time_since_last_event() const {
  const DeferredEvents& deferred = deferred_[static_cast<std::size_t>(runtime_.running().rank)];
  return queue_.now() - deferred.latest.value_or(queue_.now());
}

}  // namespace collsim::sim
