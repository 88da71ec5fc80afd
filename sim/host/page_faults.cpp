#include "sim/host/page_faults.hpp"

namespace collsim::sim {

PageFaults::PageFaults(const System& system)
    : min_size_(system.tracked(param::fresh_from)), rate_(system.tracked(param::fresh_bandwidth)) {}

void PageFaults::allocate(WorldRank rank, const Buffer& scratch, const CallContext& call) {
  if (is_newly_mapped(scratch.bytes(), call) &&
      call.library_traits.working_copy != LibraryTraits::WorkingCopy::in_scratch)
    unmapped_[{rank, detail::BufferAccess::region(scratch)}] = scratch.bytes();
}

Time PageFaults::write(WorldRank rank, const Buffer& target) {
  const auto found = unmapped_.find({rank, detail::BufferAccess::region(target)});
  if (found == unmapped_.end()) return {};
  const Bytes touched = std::min(found->second, target.bytes());
  found->second -= touched;
  return rate_().time_for(touched);
}

Time PageFaults::write_reduce_buffer(WorldRank rank, Bytes bytes, const CallContext& call) {
  if (!is_newly_mapped(bytes, call)) return {};
  Bytes& touched = reduce_buffers_[rank];
  return bytes <= touched ? Time{} : rate_().time_for(bytes - std::exchange(touched, bytes));
}

Time PageFaults::begin_call(WorldRank rank, const CallContext& call) {
  reduce_buffers_.erase(rank);
  return call.library_traits.working_copy == LibraryTraits::WorkingCopy::in_scratch &&
                 is_newly_mapped(call.bytes, call)
             ? rate_().time_for(call.bytes)
             : Time{};
}

}  // namespace collsim::sim
