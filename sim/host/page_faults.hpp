#pragma once

#include <map>

#include "sim/point/rank_map.hpp"

namespace collsim::sim {

// An MPI library's large temporary buffers come from the kernel in each call, so that a core takes
// a fault on the first touch of each page.
class PageFaults {
 public:
  explicit PageFaults(const System& system);

  void allocate(WorldRank rank, const Buffer& scratch, const CallContext& call);
  // The next three return the time spent in page faults. A write is assumed to touch new pages of
  // its buffer for as long as any are left.
  Time write(WorldRank rank, const Buffer& target);
  // For the buffer in which a received message waits to be reduced.
  Time write_reduce_buffer(WorldRank rank, Bytes bytes, const CallContext& call);
  // For the library's working copy of the input, which replaces the algorithm's own scratch.
  Time begin_call(WorldRank rank, const CallContext& call);

 private:
  [[nodiscard]] bool is_fresh(Bytes bytes, const CallContext& call) const {
    return call.library_traits.is_mpi && call.memory == Memory::host && bytes >= min_size_();
  }

  Tracked<Bytes> min_size_;
  Tracked<Bandwidth> rate_;
  std::map<std::pair<WorldRank, detail::RegionId>, Bytes> unmapped_;
  std::map<WorldRank, Bytes> reduce_buffers_;
};

}  // namespace collsim::sim
