#include "sim/fresh_pages.hpp"

namespace collsim::sim {

FreshPages::FreshPages(const Seating& seating)
    : point_(seating.point()),
      least_(point_.habits.is_mpi && point_.job.memory == Memory::host
                 ? seating.machine().cluster().system().get(param::fresh_from)
                 : UINT64_MAX),
      rate_(seating.machine().cluster().system().get(param::fresh_bandwidth)) {}

void FreshPages::allocate(WorldRank rank, const Buffer& scratch) {
  if (scratch.bytes() >= least_ && point_.habits.working_copy != Habits::WorkingCopy::in_scratch)
    untouched_[{rank, detail::BufferAccess::region(scratch)}] = scratch.bytes();
}

Time FreshPages::write(WorldRank rank, const Buffer& target) {
  const auto found = untouched_.find({rank, detail::BufferAccess::region(target)});
  if (found == untouched_.end()) return {};
  const Bytes touched = std::min(found->second, target.bytes());
  found->second -= touched;
  return rate_.time_for(touched);
}

Time FreshPages::fill_inbox(WorldRank rank, Bytes bytes) {
  if (bytes < least_) return {};
  Bytes& touched = inboxes_[rank];
  return bytes <= touched ? Time{} : rate_.time_for(bytes - std::exchange(touched, bytes));
}

Time FreshPages::begin_call(WorldRank rank) {
  inboxes_.erase(rank);
  const bool is_fresh =
      point_.habits.working_copy == Habits::WorkingCopy::in_scratch && point_.job.bytes() >= least_;
  return is_fresh ? rate_.time_for(point_.job.bytes()) : Time{};
}

}  // namespace collsim::sim
