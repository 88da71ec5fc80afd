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
  // Each of these returns the time of the faults. A write takes untouched pages while there are
  // any.
  Time write(WorldRank rank, const Buffer& target);
  // Where a message waits to be reduced.
  Time fill_inbox(WorldRank rank, Bytes bytes, const CallContext& call);
  // It stands for the algorithm's own scratch.
  Time begin_call(WorldRank rank, const CallContext& call);

 private:
  [[nodiscard]] bool is_fresh(Bytes bytes, const CallContext& call) const {
    return call.library_traits.is_mpi && call.memory == Memory::host && bytes >= min_();
  }

  Tracked<Bytes> min_;
  Tracked<Bandwidth> rate_;
  std::map<std::pair<WorldRank, detail::RegionId>, Bytes> untouched_;
  std::map<WorldRank, Bytes> inboxes_;
};

}  // namespace collsim::sim
