#include "algorithms/drivers/diary.hpp"

#include "models/units/errors.hpp"

namespace collsim::drivers {

using detail::Action;
using detail::Strand;

bool Deed::is_outgoing() const {
  return kind == Action::send || kind == Action::expose || kind == Action::put ||
         kind == Action::signal;
}

bool Deed::is_incoming() const {
  return kind == Action::recv || kind == Action::recv_reduce || kind == Action::attach ||
         kind == Action::wait_signal;
}

DeedNumber Diary::waker_of(const Strand& strand) const {
  const auto found = wakers_.find(&strand);
  return found == wakers_.end() ? no_deed : found->second;
}

void Diary::posted(const Action& action, const Strand& by) {
  if (deeds_.size() == most_deeds)
    throw InputError("following a run in detail has a limit of {} operations. Use fewer ranks.",
                     most_deeds);
  open_[&action] = static_cast<DeedNumber>(deeds_.size());
  deeds_.push_back(
      {.kind = action.kind, .rank = action.rank, .cause = waker_of(by), .posted = clock_()});
}

void Diary::completed(const Action& action, const Strand* woken) {
  const DeedNumber number = number_of(action);
  Deed& deed = deeds_[number];
  deed.ended = clock_();
  if (woken != nullptr) wakers_[woken] = number;
  if (action.kind >= Action::join) return;
  deed.peer = action.peer;
  deed.channel = action.context + static_cast<std::uint64_t>(action.lane());
  const bool has_source = deed.is_outgoing() || action.kind == Action::offload;
  if (action.lane() != detail::Lane::handle)
    deed.bytes = (has_source ? action.source : action.target).bytes();
}

void Diary::forked(const Strand& branch, const Strand& parent) {
  wakers_[&branch] = waker_of(parent);
}

void Diary::joined(const Strand& branch, const Action& join) {
  deeds_[number_of(join)].cause = waker_of(branch);
}

}  // namespace collsim::drivers
