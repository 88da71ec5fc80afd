#pragma once

#include <map>

#include "sim/point/rank_map.hpp"

namespace collsim::sim {

// An MPI library maps its large temporary buffers anew in each call, so a core takes a page fault
// on the first touch of each page.
class PageFaults {
 public:
  explicit PageFaults(const System& system);

  void allocate(WorldRank rank, const Buffer& scratch, const CallContext& call);
  // The next three functions return the time spent in page faults. A write is assumed to touch
  // unmapped pages first, until its buffer has none left.
  Time write(WorldRank rank, const Buffer& target);
  // For the buffer in which a received message waits to be reduced.
  Time write_reduce_buffer(WorldRank rank, Bytes bytes, const CallContext& call);
  // For the library's working copy of the input, which replaces the algorithm's own scratch.
  Time begin_call(WorldRank rank, const CallContext& call);

 private:
  [[nodiscard]] bool is_newly_mapped(Bytes bytes, const CallContext& call) const {
    return call.library_traits.is_mpi && call.memory == Memory::host && bytes >= min_size_();
  }

  Tracked<Bytes> min_size_;
  Tracked<Bandwidth> rate_;
  std::map<std::pair<WorldRank, detail::RegionId>, Bytes> unmapped_;
  std::map<WorldRank, Bytes> reduce_buffers_;
};

}  // namespace collsim::sim
