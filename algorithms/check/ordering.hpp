// Happens-before, by vector clocks: which uses of memory are ordered under every timing.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "algorithms/core/action.hpp"

namespace collsim::checking {

// A point in one fiber's program. Tick 0 is "not yet".
struct Epoch {
  std::uint32_t fiber = 0;
  std::uint32_t tick = 0;
};

// The events that happen before a point in one fiber's program.
class VectorClock {
 public:
  [[nodiscard]] bool has_seen(Epoch epoch) const;
  Epoch advance(std::uint32_t fiber);
  void merge(const VectorClock& other);

 private:
  std::vector<Epoch> latest_;  // sorted by fiber; sparse, as a fiber hears from few others
};

// An action's use of memory, from when it is posted until a fiber sees that it has completed.
struct Use {
  detail::Action action;
  Epoch ended;
};

struct Access {
  Buffer buffer;
  bool writes = false;
  std::shared_ptr<const Use> use;
};

bool overlap(const Buffer& a, const Buffer& b);

// The accesses to one region that a later access could still race with.
class AccessHistory {
 public:
  // An earlier conflicting access that is not known to have ended, or null.
  [[nodiscard]] const Access* race_with(const Buffer& buffer, bool writes,
                                        const VectorClock& now) const;
  void add(Access access);

 private:
  // Accesses of similar length, by first element, so that an overlap search visits only neighbours.
  struct Bucket {
    bool writes;
    std::uint64_t longest;
    std::multimap<std::uint64_t, Access> accesses{};
  };
  std::vector<Bucket> buckets_;
};

}  // namespace collsim::checking
