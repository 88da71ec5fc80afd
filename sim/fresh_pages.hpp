#pragma once

#include <map>

#include "sim/seating.hpp"

namespace collsim::sim {

// An MPI library's large temporary buffers come from the kernel in each call, so that a core takes
// a fault on the first touch of each page.
class FreshPages {
 public:
  explicit FreshPages(const Seating& seating);

  void allocate(WorldRank rank, const Buffer& scratch);
  // Each of these returns the time of the faults. A write takes untouched pages while there are
  // any.
  Time write(WorldRank rank, const Buffer& target);
  // Where a message waits to be reduced.
  Time fill_inbox(WorldRank rank, Bytes bytes);
  // It stands for the algorithm's own scratch.
  Time begin_call(WorldRank rank);

 private:
  const Point& point_;
  Bytes least_;
  Bandwidth rate_;
  std::map<std::pair<WorldRank, detail::RegionId>, Bytes> untouched_;
  std::map<WorldRank, Bytes> inboxes_;
};

}  // namespace collsim::sim
