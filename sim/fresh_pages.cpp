#include "sim/fresh_pages.hpp"

namespace collsim::sim {

FreshPages::FreshPages(const System& system)
    : least_(system.tracked(param::fresh_from)), rate_(system.tracked(param::fresh_bandwidth)) {}

void FreshPages::allocate(WorldRank rank, const Buffer& scratch, const Conditions& call) {
  if (is_fresh(scratch.bytes(), call) &&
      call.habits.working_copy != Habits::WorkingCopy::in_scratch)
    untouched_[{rank, detail::BufferAccess::region(scratch)}] = scratch.bytes();
}

Time FreshPages::write(WorldRank rank, const Buffer& target) {
  const auto found = untouched_.find({rank, detail::BufferAccess::region(target)});
  if (found == untouched_.end()) return {};
  const Bytes touched = std::min(found->second, target.bytes());
  found->second -= touched;
  return rate_().time_for(touched);
}

Time FreshPages::fill_inbox(WorldRank rank, Bytes bytes, const Conditions& call) {
  if (!is_fresh(bytes, call)) return {};
  Bytes& touched = inboxes_[rank];
  return bytes <= touched ? Time{} : rate_().time_for(bytes - std::exchange(touched, bytes));
}

Time FreshPages::begin_call(WorldRank rank, const Conditions& call) {
  inboxes_.erase(rank);
  return call.habits.working_copy == Habits::WorkingCopy::in_scratch && is_fresh(call.bytes, call)
             ? rate_().time_for(call.bytes)
             : Time{};
}

}  // namespace collsim::sim
