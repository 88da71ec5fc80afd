#include "sim/nic/infiniband/dc_initiators.hpp"

namespace collsim::sim {

DcInitiators::DcInitiators(const RankMap& rank_map)
    : size_(static_cast<std::size_t>(rank_map.point().transport == Transport::dc
                                         ? rank_map.system().get(param::initiators)
                                         : no_limit)),
      reconnect_(rank_map.system().tracked(param::reconnect)),
      is_cold_(rank_map.point().is_cold),
      is_folded_(rank_map.point().symmetry.copies() > 1),
      pools_(size_ != no_limit ? rank_map.ranks() : 0) {}

std::optional<DcInitiators::Grant> DcInitiators::acquire(WorldRank rank, WorldRank target,
                                                         Time requested, Time rtt) {
  std::vector<Initiator>& pool = pools_[static_cast<std::size_t>(rank)];
  auto chosen = std::ranges::find(pool, target, &Initiator::target);
  if (chosen == pool.end() && (is_folded_ || pool.size() < size_)) {
    chosen = pool.insert(chosen,
                         {.target = target, .ready = is_cold_ ? requested + reconnect_() : Time{}});
  } else if (chosen == pool.end()) {
    chosen = std::ranges::min_element(pool, {}, [](const Initiator& each) {
      return std::pair(each.messages > 0, each.last_use);
    });
    if (chosen->messages > 0) return std::nullopt;
    // The disconnect follows the last message at once, so their round trips overlap.
    chosen->ready = std::max(chosen->drained, requested + chosen->rtt) + reconnect_();
    chosen->target = target;
  }
  ++chosen->messages;
  chosen->last_use = ++uses_;
  chosen->rtt = rtt;
  return Grant{static_cast<int>(chosen - pool.begin()), chosen->ready};
}

void DcInitiators::release(WorldRank rank, int dci, Time acknowledged) {
  Initiator& initiator = pools_[static_cast<std::size_t>(rank)][static_cast<std::size_t>(dci)];
  --initiator.messages;
  initiator.drained = std::max(initiator.drained, acknowledged);
}

void DcInitiators::end_warmup(const std::function<Time(WorldRank, WorldRank)>& rtt_between) {
  for (std::size_t rank = 0; rank < pools_.size(); ++rank) {
    for (Initiator& initiator : pools_[rank]) {
      initiator.ready = initiator.drained = {};
      initiator.rtt = rtt_between(static_cast<WorldRank>(rank), initiator.target);
    }
  }
}

}  // namespace collsim::sim
