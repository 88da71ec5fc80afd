// When a rank learns that an action has ended: at once, or at its next call into the library.
#include "sim/transport/sim_transport.hpp"

namespace collsim::sim {

void SimTransport::schedule_completion(Action& action, Time time, bool needs_attention) {
  Completion& completion = completions_.take();
  completion.network = this;
  completion.action = &action;
  completion.needs_attention = needs_attention;
  queue_.schedule(completion, time);
}

void SimTransport::report_at(Action& action, Time time) {
  if (backlogs_.empty()) {
    complete_at(action, time);
  } else {
    schedule_completion(action, time, true);
  }
}

void SimTransport::Completion::fire() {
  if (Backlog* backlog = needs_attention ? network->backlog_of(action->rank) : nullptr) {
    backlog->completions.push_back(action);
  } else {
    network->runtime_.complete(*action);
  }
  network->completions_.give_back(*this);
}

void SimTransport::set_attention(bool pays) {
  if (backlogs_.empty()) return;
  if (pays) attend();
  backlogs_[static_cast<std::size_t>(runtime_.running().rank)].is_away = !pays;
}

// What the algorithm goes on to post is for the next call to find, so a call ends one round at
// most.
void SimTransport::attend() {
  Backlog* backlog = backlog_of(runtime_.running().rank);
  if (backlog == nullptr) return;
  const Backlog due = std::exchange(*backlog, {});
  for (Action* action : due.completions) runtime_.complete(*action);
  for (Message* message : due.arrivals) deliver(*message);
  for (Message* message : due.announcements) {
    if (answer(*message)) advance(*message);
  }
  backlog->is_away = true;
}

Time SimTransport::quiet_for() const {
  const Backlog& backlog = backlogs_[static_cast<std::size_t>(runtime_.running().rank)];
  return queue_.now() - backlog.latest.value_or(queue_.now());
}

Request SimTransport::sleep_until(Time time) {
  Action& action = runtime_.prepare(Action::pause, {});
  schedule_completion(action, time, false);
  return runtime_.request_for(action);
}

Task SimTransport::until_core_is_idle() {
  const WorldRank rank = runtime_.running().rank;
  // The second sleep lets branches that wake at the same instant queue their work.
  do {
    co_await sleep_until(processors_.next_free(rank));
    co_await sleep_until(queue_.now());
  } while (processors_.next_free(rank) > queue_.now());
}

Task SimTransport::compute_between_calls(Time duration) {
  const WorldRank rank = runtime_.running().rank;
  co_await until_core_is_idle();
  while (duration > Time{}) {
    const Time before = processors_.worked(rank);
    co_await sleep_until(queue_.now() + duration);
    duration = processors_.worked(rank) - before;
  }
}

}  // namespace collsim::sim
