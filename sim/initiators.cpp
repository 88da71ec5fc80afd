#include "sim/initiators.hpp"

namespace collsim::sim {

Initiators::Initiators(const Seating& seating)
    : size_(
          static_cast<std::size_t>(seating.point().transport == Transport::dc
                                       ? seating.machine().cluster().system().get(param::initiators)
                                       : no_limit)),
      reconnect_(seating.machine().cluster().system().tracked(param::reconnect)),
      is_cold_(seating.point().is_cold),
      pools_(size_ != no_limit ? seating.ranks() : 0) {}

std::optional<Initiators::Grant> Initiators::take(WorldRank rank, WorldRank target, Time asked,
                                                  Time echo) {
  std::vector<Initiator>& pool = pools_[static_cast<std::size_t>(rank)];
  auto chosen = std::ranges::find(pool, target, &Initiator::target);
  if (chosen == pool.end() && pool.size() < size_) {
    chosen =
        pool.insert(chosen, {.target = target, .ready = is_cold_ ? asked + reconnect_() : Time{}});
  } else if (chosen == pool.end()) {
    chosen = std::ranges::min_element(pool, {}, [](const Initiator& each) {
      return std::pair(each.messages > 0, each.last_use);
    });
    if (chosen->messages > 0) return std::nullopt;
    // The word to disconnect follows the last message at once, so the two round trips overlap.
    chosen->ready = std::max(chosen->drained, asked + chosen->echo) + reconnect_();
    chosen->target = target;
  }
  ++chosen->messages;
  chosen->last_use = ++uses_;
  chosen->echo = echo;
  return Grant{static_cast<int>(chosen - pool.begin()), chosen->ready};
}

void Initiators::give_back(WorldRank rank, int lane, Time acknowledged) {
  Initiator& initiator = pools_[static_cast<std::size_t>(rank)][static_cast<std::size_t>(lane)];
  --initiator.messages;
  initiator.drained = std::max(initiator.drained, acknowledged);
}

void Initiators::end_rehearsal(const std::function<Time(WorldRank, WorldRank)>& echo_between) {
  for (std::size_t rank = 0; rank < pools_.size(); ++rank) {
    for (Initiator& initiator : pools_[rank]) {
      initiator.ready = initiator.drained = {};
      initiator.echo = echo_between(static_cast<WorldRank>(rank), initiator.target);
    }
  }
}

}  // namespace collsim::sim
