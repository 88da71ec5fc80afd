#include "algorithms/drivers/action_tracer.hpp"

#include "models/base/errors.hpp"

namespace collsim::drivers {

using detail::Action;
using detail::Fiber;

bool ActionRecord::is_outgoing() const {
  return kind == Action::send || kind == Action::expose || kind == Action::put ||
         kind == Action::signal;
}

bool ActionRecord::is_incoming() const {
  return kind == Action::recv || kind == Action::recv_reduce || kind == Action::attach ||
         kind == Action::wait_signal;
}

ActionId ActionTracer::waker_of(const Fiber& fiber) const {
  const auto found = wakers_.find(&fiber);
  return found == wakers_.end() ? no_action : found->second;
}

void ActionTracer::posted(const Action& action, const Fiber& by) {
  if (actions_.size() == max_actions)
    throw InputError("following a run in detail has a limit of {} operations. Use fewer ranks.",
                     max_actions);
  open_[&action] = static_cast<ActionId>(actions_.size());
  actions_.push_back(
      {.kind = action.kind, .rank = action.rank, .cause = waker_of(by), .posted = clock_()});
}

void ActionTracer::completed(const Action& action, const Fiber* woken) {
  const ActionId number = id_of(action);
  ActionRecord& record = actions_[number];
  record.ended = clock_();
  if (woken != nullptr) wakers_[woken] = number;
  if (action.kind >= Action::join) return;
  record.peer = action.peer;
  record.match_context = action.context + static_cast<std::uint64_t>(action.match_class());
  const bool has_source = record.is_outgoing() || action.kind == Action::offload;
  if (action.match_class() != detail::MatchClass::handle)
    record.bytes = (has_source ? action.source : action.target).bytes();
}

void ActionTracer::forked(const Fiber& branch, const Fiber& parent) {
  wakers_[&branch] = waker_of(parent);
}

void ActionTracer::joined(const Fiber& branch, const Action& join) {
  actions_[id_of(join)].cause = waker_of(branch);
}

}  // namespace collsim::drivers
