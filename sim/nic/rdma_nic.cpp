#include "sim/nic/rdma_nic.hpp"

namespace collsim::sim {

RdmaNic::RdmaNic(const RankMap& rank_map, EventQueue& queue, Processors& processors)
    : rank_map_(rank_map),
      costs_(rank_map.machine().costs()),
      queue_(queue),
      processors_(processors),
      registrations_(rank_map),
      pipelines_(rank_map.nics()) {}

RouteSpec RdmaNic::route_spec_of(const SendDescriptor& send, QpType qp_type) const {
  if (send.source.endpoint.node == send.target.endpoint.node) return {RouteKind::loopback};
  // UD has no RDMA, so a GPU's data must be staged in host memory.
  if (qp_type == QpType::ud) return {RouteKind::staged};
  return {.kind = send.is_relayed() ? RouteKind::relayed : RouteKind::plain,
          .stripes = static_cast<std::uint8_t>(rank_map_.stripes_of(send)),
          .by_kernel = send.transfer.is_by_kernel()};
}

Nic::Connection RdmaNic::connect(const SendDescriptor& send) {
  const RouteSpec spec = route_spec_of(send, QpType::rc);
  max_stripes_ = std::max<int>(max_stripes_, spec.stripes);
  return {QpType::rc, spec};
}

Time RdmaNic::register_buffer(WorkRequest& request, WorldRank owner, const Buffer& buffer,
                              bool is_written) {
  if (!registrations_.can_miss()) return {};
  const auto [core_time, stall] =
      registrations_.use(owner, buffer, is_written, request.costs.uses_umr);
  request.costs.add_latency(stall);
  return core_time == Time{} ? Time{} : processors_.occupy(owner, core_time);
}

void RdmaNic::warm_up(const detail::Action& action) {
  warm_up_buffers(action, rank_map_.describe(action));
}

void RdmaNic::warm_up_buffers(const detail::Action& action, const SendDescriptor& send) {
  if (!registrations_.can_miss() || !costs_.uses_rdma(send.transfer)) return;
  if (action.kind == detail::Action::recv || action.kind == detail::Action::recv_reduce) {
    registrations_.use(action.rank, action.target, true, false);
    return;
  }
  registrations_.use(send.source.rank, action.source, false, false);
  if (send.transfer.verb != Verb::send)
    registrations_.use(send.target.rank, action.target, true, false);
}

// A rank's address vector holds every other rank, whether or not the call uses it.
NicUsage RdmaNic::usage() const {
  if (max_stripes_ == 0) return {};
  const auto queue_pairs = static_cast<std::uint64_t>(max_stripes_);
  const System& system = rank_map_.system();
  return {queue_pairs, queue_pairs * (system.get(param::queue_pair_memory) +
                                      (rank_map_.ranks() - 1) * system.get(param::address_memory))};
}

}  // namespace collsim::sim
