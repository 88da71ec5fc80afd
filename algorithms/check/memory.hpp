#pragma once

#include <map>
#include <utility>

#include "algorithms/check/contents.hpp"
#include "algorithms/check/ordering.hpp"

namespace collsim::checking {

// The memory of all ranks. Each misuse is a RunError that names ranks, ranges and lines.
class SymbolicMemory {
 public:
  void allocate(WorldRank owner, const Buffer& scratch, Where where);
  void release(WorldRank owner, const Buffer& scratch, const VectorClock& now);
  // Checks that a buffer of the call is no longer in use when the call returns.
  void return_to_caller(WorldRank owner, const Buffer& buffer, const VectorClock& now);

  // Reserves a buffer from now until the use ends.
  void claim(WorldRank owner, const Access& access, const VectorClock& now);
  // The contents of a claimed buffer. Throws if any element is uninitialised.
  Snapshot read(WorldRank owner, const Buffer& buffer, const detail::Action& reader);
  Contents& contents(WorldRank owner, const Buffer& buffer) {
    return region(owner, buffer).contents;
  }

 private:
  struct Region {
    Contents contents;
    AccessHistory history;
    Where allocated_at;
    bool released = false;
  };

  Region& region(WorldRank owner, const Buffer& buffer) {
    return regions_[{owner, detail::BufferAccess::region(buffer)}];
  }

  std::map<std::pair<WorldRank, detail::RegionId>, Region> regions_;
};

// Such as "rank 0 asks at ring.cpp:21 to send data[0, 8) to rank 1".
std::string describe_request(const detail::Action& action);

}  // namespace collsim::checking
