#include "sim/nic/infiniband/infiniband.hpp"

#include <utility>

namespace collsim::sim {

InfiniBandNic::InfiniBandNic(const RankMap& rank_map, EventQueue& queue, Processors& processors)
    : RdmaNic(rank_map, queue, processors),
      connections_(rank_map, processors),
      dc_initiators_(rank_map),
      miss_time_(rank_map.system().tracked(param::miss_time)),
      miss_latency_(rank_map.system().tracked(param::miss_latency)) {}

Nic::Connection InfiniBandNic::connect(const SendDescriptor& send) {
  const auto [qp_type, ready] = connections_.open(send);
  return {qp_type, route_spec_of(send, qp_type), ready};
}

// The requests of one rank get their DC initiators in the order posted.
Time InfiniBandNic::acquire_qp(WorkRequest& request) {
  if (!dc_initiators_.are_limited()) return queue_.now();
  const WorldRank rank = request.initiator().rank;
  if (waiting_for_dci_.front({.to = rank}) == nullptr) {
    if (const auto grant = dc_initiators_.acquire(rank, request.responder().rank, queue_.now(),
                                                  request.costs.rtt)) {
      request.shared_qp = static_cast<std::int16_t>(grant->dci);
      return std::max(grant->ready, queue_.now());
    }
  }
  request.queue_entry = {{.to = rank}, nullptr, &request};
  waiting_for_dci_.push(request.queue_entry);
  return EventQueue::never;
}

void InfiniBandNic::release_qp(WorkRequest& request, Time acknowledged) {
  const WorldRank rank = request.initiator().rank;
  dc_initiators_.release(rank, std::exchange(request.shared_qp, -1), acknowledged);
  while (QueueEntry* entry = waiting_for_dci_.front({.to = rank})) {
    WorkRequest& next = *entry->request;
    const auto grant = dc_initiators_.acquire(rank, next.responder().rank, {}, next.costs.rtt);
    if (!grant) return;
    waiting_for_dci_.erase(*entry);
    next.shared_qp = static_cast<std::int16_t>(grant->dci);
    queue_.schedule(next, std::max(grant->ready, queue_.now()));
  }
}

Time InfiniBandNic::transmit(WorkRequest& request) {
  if (!connections_.can_miss()) return RdmaNic::transmit(request);
  const MessageCosts& costs = request.costs;
  const bool misses = connections_.misses_at_initiator(request.qp_type, request.initiator(),
                                                       request.responder(), request.shared_qp);
  const Time start = occupy(outbound(request),
                            costs.issue_time * costs.packets + (misses ? miss_time_() : Time{}));
  return start + costs.issue_time + (misses ? miss_latency_() : Time{}) + proxy_delay(request);
}

Time InfiniBandNic::receive(WorkRequest& request) {
  if (!connections_.can_miss()) return RdmaNic::receive(request);
  const auto [from, to] = rank_map_.copy_to_simulated(request.initiator(), request.responder());
  const bool misses = connections_.misses_at_responder(request.qp_type, from, to);
  const Time start =
      occupy(inbound(request), costs_.params().message_gap() * request.costs.packets +
                                   (misses ? miss_time_() : Time{}));
  return start + (misses ? miss_latency_() : Time{});
}

bool InfiniBandNic::begin_warmup() {
  if (!connections_.needs_warmup() && !dc_initiators_.needs_warmup() && !RdmaNic::begin_warmup())
    return false;
  connections_.make_caches();
  return true;
}

int InfiniBandNic::warm_up_dci(WorldRank rank, WorldRank target) {
  if (!dc_initiators_.are_limited()) return -1;
  const int dci = dc_initiators_.acquire(rank, target, {}, {}).value_or(DcInitiators::Grant{}).dci;
  dc_initiators_.release(rank, dci, {});
  return dci;
}

void InfiniBandNic::warm_up(const detail::Action& action) {
  SendDescriptor send = rank_map_.describe(action);
  Transfer& transfer = send.transfer;
  if (action.kind == detail::Action::recv || action.kind == detail::Action::recv_reduce) {
    if (rank_map_.point().transport == Transport::ud) transfer.qp_type = QpType::ud;
    warm_up_buffers(action, send);
    return;
  }
  if (transfer.locality != PeerLocality::other_node) return;
  transfer.qp_type = connections_.open(send).qp_type;
  const MessageEnd initiator = send.initiator();
  const MessageEnd& responder = send.responder();
  connections_.misses_at_initiator(transfer.qp_type, initiator, responder,
                                   warm_up_dci(initiator.rank, responder.rank));
  connections_.misses_at_responder(transfer.qp_type, initiator, responder);
  if (!costs_.uses_rdma(transfer)) return;
  if (costs_.waits_for_receive(transfer)) warm_up_dci(responder.rank, initiator.rank);
  warm_up_buffers(action, send);
}

void InfiniBandNic::end_warmup() {
  connections_.end_warmup();
  Route route;
  dc_initiators_.end_warmup([&](WorldRank rank, WorldRank target) {
    rank_map_.machine().route(rank_map_.endpoint(rank, Memory::host),
                              rank_map_.endpoint(target, Memory::host), route);
    return costs_.rtt_over(route);
  });
}

void InfiniBandNic::start_with_empty_caches() {
  if (!rank_map_.point().is_cold && connections_.needs_warmup()) connections_.make_caches();
}

}  // namespace collsim::sim
