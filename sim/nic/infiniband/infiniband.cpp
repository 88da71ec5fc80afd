#include "sim/nic/infiniband/infiniband.hpp"

#include <utility>

namespace collsim::sim {

InfiniBandNic::InfiniBandNic(const RankMap& rank_map, EventQueue& queue, Processors& processors)
    : rank_map_(rank_map),
      costs_(rank_map.machine().costs()),
      queue_(queue),
      processors_(processors),
      connections_(rank_map, processors),
      dc_initiators_(rank_map),
      registrations_(rank_map),
      miss_time_(rank_map.system().tracked(param::miss_time)),
      miss_latency_(rank_map.system().tracked(param::miss_latency)),
      pipelines_(rank_map.nics()) {}

Nic::Connection InfiniBandNic::connect(const SendDescriptor& send) {
  const auto [qp_type, ready] = connections_.open(send);
  if (send.source.endpoint.node == send.target.endpoint.node)
    return {qp_type, RouteKind::loopback, ready};
  // UD has no RDMA, so a GPU's data must be staged in host memory.
  if (qp_type == QpType::ud) return {qp_type, RouteKind::staged, ready};
  if (send.is_relayed()) return {qp_type, RouteKind::relayed, ready};
  return {qp_type, rank_map_.is_striped(send) ? RouteKind::striped : RouteKind::plain, ready};
}

Time InfiniBandNic::register_buffer(WorkRequest& request, WorldRank owner, const Buffer& buffer,
                                    bool is_written) {
  if (!registrations_.can_miss()) return {};
  const auto [core_time, stall] =
      registrations_.use(owner, buffer, is_written, request.costs.uses_umr);
  request.costs.add_latency(stall);
  return core_time == Time{} ? Time{} : processors_.occupy(owner, core_time);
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
  const MessageCosts& costs = request.costs;
  if (costs.issue_time == Time{} && !connections_.can_miss()) return queue_.now();
  Time& free_at = pipelines_[rank_map_.simulated_nic_of(request.initiator().endpoint)].outbound;
  const Time start = std::max(queue_.now(), free_at);
  free_at = start + costs.issue_time * costs.packets;
  if (!connections_.can_miss()) return start + costs.issue_time;
  if (!connections_.misses_at_initiator(request.qp_type, request.initiator(), request.responder(),
                                        request.shared_qp))
    return start + costs.issue_time;
  free_at += miss_time_();
  return start + costs.issue_time + miss_latency_();
}

// An idle NIC's processing time is already part of the latency, so this adds only queueing and
// context cache misses.
Time InfiniBandNic::receive(WorkRequest& request) {
  if (request.costs.issue_time == Time{} && !connections_.can_miss()) return queue_.now();
  const MessageEnd responder = request.responder();
  Time& free_at = pipelines_[rank_map_.simulated_nic_of(responder.endpoint)].inbound;
  const Time start = std::max(queue_.now(), free_at);
  free_at = start + costs_.params().message_gap() * request.costs.packets;
  if (!connections_.can_miss()) return start;
  const auto [from, to] = rank_map_.copy_to_simulated(request.initiator(), responder);
  if (!connections_.misses_at_responder(request.qp_type, from, to)) return start;
  free_at += miss_time_();
  return start + miss_latency_();
}

bool InfiniBandNic::begin_warmup() {
  if (!connections_.needs_warmup() && !dc_initiators_.needs_warmup() &&
      !registrations_.is_limited())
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
    if (registrations_.can_miss() && costs_.uses_rdma(transfer))
      registrations_.use(action.rank, action.target, true, false);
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
  if (!registrations_.can_miss()) return;
  registrations_.use(send.source.rank, action.source, false, false);
  if (transfer.verb != Verb::send) registrations_.use(send.target.rank, action.target, true, false);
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
