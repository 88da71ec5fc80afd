#pragma once

#include <list>
#include <map>
#include <unordered_map>

#include "sim/point/rank_map.hpp"

namespace collsim::sim {

// The host pages that each rank's adapters may touch: pinned, or mapped on demand.
class RegistrationCache {
 public:
  struct Cost {
    Time core{};   // the core's time to pin pages
    Time stall{};  // the message's delay from on-demand page faults
  };

  explicit RegistrationCache(const RankMap& rank_map);

  // False if every buffer is registered already, as in a warm run with an unlimited cache.
  [[nodiscard]] bool can_miss() const {
    keys_.commit();
    return is_cold_ || is_limited();
  }
  [[nodiscard]] bool is_limited() const { return capacity_ < largest_size; }
  Cost use(WorldRank rank, const Buffer& buffer, bool is_written, bool by_umr);

 private:
  using Start = std::pair<detail::RegionId, Bytes>;
  struct Range {
    Bytes end;
    std::list<Start>::iterator lru_entry;
  };
  struct Cache {
    std::map<Start, Range> ranges;  // none overlap
    std::list<Start> lru;
    Bytes size = 0;

    // Returns how many of the bytes were not yet registered.
    Bytes add(Start start, Bytes end);
    std::map<Start, Range>::iterator drop(std::map<Start, Range>::iterator range);
  };

  bool is_cold_;
  DeferredReads keys_;  // the system keys of the next two members, marked as read on use
  bool is_on_demand_;
  Bytes capacity_;
  Tracked<Time> latency_;
  Tracked<Bandwidth> bandwidth_;
  Tracked<Time> retry_;
  Tracked<Time> umr_setup_;
  std::unordered_map<WorldRank, Cache> caches_;
};

}  // namespace collsim::sim
