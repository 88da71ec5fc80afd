#pragma once

#include <optional>

#include "sim/host/processors.hpp"
#include "sim/nic/context_caches.hpp"
#include "sim/point/pair_table.hpp"

namespace collsim::sim {

// The queue pairs of a job, and the adapters' caches of them.
class Connections {
 public:
  struct Opening {
    QpType qp_type = QpType::rc;
    Time ready{};
  };

  Connections(const RankMap& rank_map, Processors& processors);

  // True if a call could leave behind anything that changes the next, beyond having connected.
  [[nodiscard]] bool needs_warmup() const;
  void begin_warmup();
  void end_warmup();

  // For each message between nodes. In a cold run, cores may first have to connect.
  Opening open(const SendDescriptor& descriptor) {
    if (is_settled_) return {static_cast<QpType>(transport_)};
    return open_anew(descriptor);
  }

  [[nodiscard]] bool can_miss() const { return caches_.has_value(); }
  // As the message leaves its initiator's adapter, and as it reaches the other. `dci` is the DC
  // initiator that it has, or -1.
  bool misses_on_leaving(QpType qp_type, const MessageEnd& initiator, const MessageEnd& responder,
                         int dci);
  bool misses_on_landing(QpType qp_type, const MessageEnd& initiator, const MessageEnd& responder);

  [[nodiscard]] Usage usage() const;

 private:
  struct Count {
    std::uint32_t peers = 0;
    std::uint32_t queue_pairs = 0;  // connected ones
    PairTable::Key latest;          // most messages go where the one before did
  };

  [[nodiscard]] std::uint32_t number_of(const MessageEnd& party) const;
  [[nodiscard]] PairTable::Key pair_of(const MessageEnd& a, const MessageEnd& b) const;
  [[nodiscard]] PairTable::Key node_pair_of(const MessageEnd& initiator,
                                            const MessageEnd& responder) const;
  [[nodiscard]] Count& count_of(WorldRank rank) { return counts_[static_cast<std::size_t>(rank)]; }
  [[nodiscard]] std::size_t max_peers() const;
  [[nodiscard]] std::size_t max_contexts() const;
  void make_caches();
  Opening open_anew(const SendDescriptor& descriptor);
  Opening open_pair(const MessageEnd& initiator, const MessageEnd& responder, bool both_send);
  bool promote(PairTable::Record& record);
  void promote_the_busiest();
  Time connect(const MessageEnd& a, const MessageEnd& b);
  bool misses(QpType qp_type, const MessageEnd& initiator, const MessageEnd& responder,
              bool is_landing, int dci);

  const RankMap& rank_map_;
  const System& system_;
  Processors& processors_;
  Transport transport_;
  bool is_cold_;
  Tracked<Time> setup_;
  std::uint32_t promotion_threshold_;
  std::uint32_t promotion_cap_;
  std::size_t own_queue_pairs_;  // of each rank, for UD or DC
  bool is_settled_ = false;      // every connection is known, and all are alike
  bool has_refused_promotion_ = false;
  PairSet known_;
  PairTable pairs_;       // only for caches and promotions
  PairTable node_pairs_;  // XRC's, from a rank to a node
  std::vector<Count> counts_;
  std::optional<ContextCaches> caches_;
  std::vector<std::uint16_t> own_slots_;
  std::uint64_t misses_ = 0;
};

}  // namespace collsim::sim
