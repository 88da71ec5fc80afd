#pragma once

#include <optional>

#include "sim/host/processors.hpp"
#include "sim/nic/infiniband/context_caches.hpp"
#include "sim/nic/pair_table.hpp"

namespace collsim::sim {

// The queue pairs of a job, and the adapters' caches of them.
class Connections {
 public:
  struct OpenResult {
    QpType qp_type = QpType::rc;
    Time ready{};
  };

  Connections(const RankMap& rank_map, Processors& processors);

  // True if a call could overflow a context cache, or use up hybrid's RC queue pairs.
  [[nodiscard]] bool needs_warmup() const;
  void make_caches();
  void end_warmup();

  // Chooses the queue pair type of a message between nodes. In a cold run the cores connect first.
  OpenResult open(const SendDescriptor& send) {
    if (all_connected_) return {static_cast<QpType>(transport_)};
    return open_tracked(send);
  }

  [[nodiscard]] bool can_miss() const { return caches_.has_value(); }
  [[nodiscard]] bool has_overflowed() const { return caches_ && caches_->have_overflowed(); }
  [[nodiscard]] bool has_refused_promotion() const { return has_refused_promotion_; }
  // These two look the message's queue pair up in one NIC's context cache, and return true on a
  // miss. `dci` is the message's DC initiator, or -1.
  bool misses_at_initiator(QpType qp_type, const MessageEnd& initiator, const MessageEnd& responder,
                           int dci);
  bool misses_at_responder(QpType qp_type, const MessageEnd& initiator,
                           const MessageEnd& responder);

  [[nodiscard]] NicUsage usage() const;

 private:
  struct RankState {
    std::uint32_t peers = 0;
    std::uint32_t queue_pairs = 0;  // only the connected kinds, RC and XRC
    PairTable::Key last_pair;       // saves a lookup, as most messages go to the previous peer
  };

  [[nodiscard]] std::uint32_t packed_end(const MessageEnd& end) const;
  [[nodiscard]] PairTable::Key pair_of(const MessageEnd& a, const MessageEnd& b) const;
  [[nodiscard]] PairTable::Key node_pair_of(const MessageEnd& initiator,
                                            const MessageEnd& responder) const;
  [[nodiscard]] RankState& state_of(WorldRank rank) {
    return ranks_[static_cast<std::size_t>(rank)];
  }
  [[nodiscard]] std::size_t max_peers() const;
  [[nodiscard]] std::size_t max_contexts() const;

  OpenResult open_tracked(const SendDescriptor& send);
  OpenResult open_pair(const MessageEnd& initiator, const MessageEnd& responder, bool both_send);
  bool promote(PairTable::Record& record);
  void promote_busiest_pairs();
  Time charge_setup(const MessageEnd& a, const MessageEnd& b);
  bool misses(QpType qp_type, const MessageEnd& initiator, const MessageEnd& responder,
              bool at_responder, int dci);

  const RankMap& rank_map_;
  const System& system_;
  Processors& processors_;
  Transport transport_;
  bool is_cold_;
  Tracked<Time> setup_;
  std::uint32_t promotion_threshold_;
  std::uint32_t promotion_cap_;
  std::size_t unconnected_qps_;  // of each rank, for UD or DC
  bool all_connected_ = false;   // all pairs are connected, with one queue pair type
  bool has_refused_promotion_ = false;
  PairSet connected_;
  PairTable pairs_;       // only for caches and promotions
  PairTable node_pairs_;  // XRC's connections, each from a rank to a node
  std::vector<RankState> ranks_;
  std::optional<ContextCaches> caches_;
  std::vector<std::uint16_t> unconnected_slots_;
  std::uint64_t misses_ = 0;
};

}  // namespace collsim::sim
