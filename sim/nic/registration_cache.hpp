#pragma once

#include <list>
#include <map>
#include <unordered_map>

#include "sim/point/rank_map.hpp"

namespace collsim::sim {

// The host pages that each rank's adapters may touch: pinned, or mapped on demand.
class RegistrationCache {
 public:
  struct Price {
    Time core{};
    Time stall{};  // of the message
  };

  explicit RegistrationCache(const RankMap& rank_map);

  // For a message that uses RDMA. False where every buffer is ready.
  [[nodiscard]] bool matter() const {
    keys_.commit();
    return is_cold_ || needs_warmup();
  }
  [[nodiscard]] bool needs_warmup() const { return capacity_ < largest_size; }
  Price use(WorldRank rank, const Buffer& buffer, bool is_written, bool by_umr);

 private:
  using Start = std::pair<detail::RegionId, Bytes>;
  struct Range {
    Bytes end;
    std::list<Start>::iterator age;
  };
  struct Cache {
    std::map<Start, Range> ranges;  // none overlap
    std::list<Start> oldest_first;
    Bytes size = 0;

    // Returns the bytes that were not there.
    Bytes add(Start start, Bytes end);
    std::map<Start, Range>::iterator drop(std::map<Start, Range>::iterator range);
  };

  bool is_cold_;
  DeferredReads keys_;  // of the next two
  bool is_on_demand_;
  Bytes capacity_;
  Tracked<Time> latency_;
  Tracked<Bandwidth> bandwidth_;
  Tracked<Time> retry_;
  Tracked<Time> umr_setup_;
  std::unordered_map<WorldRank, Cache> caches_;
};

}  // namespace collsim::sim
