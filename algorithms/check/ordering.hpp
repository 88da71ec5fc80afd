// Happens-before, by vector clocks: which uses of memory are ordered under every timing.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "algorithms/core/action.hpp"

namespace collsim::checking {

// A point in one strand's program. Tick 0 is "not yet".
struct Epoch {
  std::uint32_t fiber = 0;
  std::uint32_t tick = 0;
};

// What a strand knows to have happened.
class VectorClock {
 public:
  [[nodiscard]] bool has_seen(Epoch epoch) const;
  Epoch advance(std::uint32_t fiber);
  void merge(const VectorClock& other);

 private:
  std::vector<Epoch> latest_;  // by strand. Of thousands of branches, one hears from few
};

// An action's use of memory, from its posting until some strand sees that it has ended.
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

// The accesses to one region that a later one could still race with.
class AccessHistory {
 public:
  // An earlier access that conflicts with this one, and is not known to have ended; or null.
  [[nodiscard]] const Access* race_with(const Buffer& buffer, bool writes,
                                        const VectorClock& now) const;
  void add(Access access);

 private:
  // By their first element, among those of about one length, so that only neighbours are searched.
  struct Bucket {
    bool writes;
    std::uint64_t longest;
    std::multimap<std::uint64_t, Access> accesses{};
  };
  std::vector<Bucket> buckets_;
};

}  // namespace collsim::checking
