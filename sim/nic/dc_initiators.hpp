#pragma once

#include <optional>

#include "sim/point/rank_map.hpp"

namespace collsim::sim {

// Each rank's pool of DC initiators. One serves a single target, and takes another only once all
// that it sent is acknowledged and the old target has let it go.
class DcInitiators {
 public:
  struct Grant {
    int dci = 0;
    Time ready{};
  };

  explicit DcInitiators(const RankMap& rank_map);

  // False if the job does not use DC, or the pool has no limit.
  [[nodiscard]] bool are_scarce() const { return !pools_.empty(); }
  [[nodiscard]] bool needs_warmup() const { return are_scarce() && pools_.size() - 1 > size_; }

  // Nothing if all are busy with other targets. `asked` is when the message first wanted one, and
  // `rtt` the round trip between the two adapters.
  std::optional<Grant> take(WorldRank rank, WorldRank target, Time asked, Time rtt);
  void give_back(WorldRank rank, int dci, Time acknowledged);
  // A rehearsal has no clock, so this sets the times that it left.
  void end_warmup(const std::function<Time(WorldRank, WorldRank)>& rtt_between);

 private:
  struct Initiator {
    WorldRank target{};
    std::uint32_t messages = 0;  // in flight
    std::uint64_t last_use = 0;
    Time ready{};
    Time drained{};
    Time rtt{};
  };

  std::size_t size_;
  Tracked<Time> reconnect_;
  bool is_cold_;
  std::vector<std::vector<Initiator>> pools_;
  std::uint64_t uses_ = 0;
};

}  // namespace collsim::sim
