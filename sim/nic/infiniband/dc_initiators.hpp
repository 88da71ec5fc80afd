#pragma once

#include <optional>

#include "sim/point/rank_map.hpp"

namespace collsim::sim {

// Each rank's pool of DC initiators. An initiator serves one target at a time. It can change
// target once its messages are acknowledged and the old target has confirmed the disconnect.
class DcInitiators {
 public:
  struct Grant {
    int dci = 0;
    Time ready{};
  };

  explicit DcInitiators(const RankMap& rank_map);

  // False if the job does not use DC, or the pool has no limit.
  [[nodiscard]] bool are_limited() const { return !pools_.empty(); }
  [[nodiscard]] int pool_size() const { return static_cast<int>(size_); }
  [[nodiscard]] bool needs_warmup() const {
    return are_limited() && !is_folded_ && pools_.size() - 1 > size_;
  }

  // Returns nothing if all initiators are busy with other targets. `requested` is when the message
  // asked for an initiator, and `rtt` is the round-trip time between the two adapters.
  std::optional<Grant> acquire(WorldRank rank, WorldRank target, Time requested, Time rtt);
  void release(WorldRank rank, int dci, Time acknowledged);
  // The warm-up pass has no clock, so this resets each initiator's times and looks up its RTT.
  void end_warmup(const std::function<Time(WorldRank, WorldRank)>& rtt_between);

 private:
  struct Initiator {
    WorldRank target{};
    std::uint32_t messages = 0;  // in flight
    std::uint64_t last_use = 0;
    Time ready{};
    Time drained{};  // when its last message is acknowledged
    Time rtt{};
  };

  std::size_t size_;
  Tracked<Time> reconnect_;
  bool is_cold_;
  // A job is folded only if no rank would exhaust its pool. A representative may still seem to, as
  // it also acts for its copies.
  bool is_folded_;
  std::vector<std::vector<Initiator>> pools_;
  std::uint64_t uses_ = 0;
};

}  // namespace collsim::sim
