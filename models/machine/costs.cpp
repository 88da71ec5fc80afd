#include "models/machine/costs.hpp"

#include <utility>

#include "models/base/errors.hpp"
#include "models/fabric/params.hpp"
#include "models/system/technology.hpp"

namespace collsim {

const Names& transport_names() {
  static const Names names = split(param::transport.choices, ',');
  return names;
}

Transport default_transport(const System& system) {
  return static_cast<Transport>(
      parse_name(system.get(param::transport), transport_names(), "a transport"));
}

Transport transport_for(const System& system, Transport wanted, int ranks) {
  const Technology& technology = technology_named(system.get(param::technology));
  if (wanted == Transport::automatic && !technology.has_queue_pairs) return Transport::rdm;
  if ((wanted != Transport::rdm) != technology.has_queue_pairs) {
    throw InputError("{} is {}, which lacks the transport {}.\n  It has {}.",
                     system.cite(param::technology.key), technology.name,
                     transport_names().at(static_cast<std::size_t>(wanted)),
                     technology.has_queue_pairs ? "rc, xrc, ud, dc and hybrid" : "only rdm");
  }
  if (wanted != Transport::automatic) return wanted;
  return ranks <= system.get(param::rc_limit) ? Transport::rc : Transport::dc;
}

Time MessageCosts::idle_time(const Route& route) const {
  const Time handshake = is_rendezvous() ? 2 * control_latency + rts_handling : Time{};
  const Time flow = std::min(route.narrowest(), limit).time_for(wire_bytes);
  return post + proxy + issue_time + handshake + latency + std::max(flow, receiver_copy) + deliver;
}

void MessageCosts::add_pause(const Route& route, Time pause) {
  if (wire_bytes == 0 || pause == Time{}) return;
  const auto bytes = static_cast<double>(wire_bytes);
  const double sending = bytes / std::min(route.narrowest(), limit).bytes_per_second;
  limit = {bytes / (sending + to_seconds(pause))};
}

void MessageCosts::stretch_sender_copy(Time duration) {
  if (duration > std::exchange(sender_copy, duration))
    limit = std::min(limit, Bandwidth{static_cast<double>(wire_bytes) / to_seconds(duration)});
}

void MessageCosts::pace_by_write(Time duration, Time remaining, Time fence_time) {
  const double rate = static_cast<double>(wire_bytes) / to_seconds(duration + Time{1});
  sender_copy = std::max(remaining, Time{});
  if (remaining < duration) wire_bytes = static_cast<Bytes>(rate * to_seconds(sender_copy));
  limit = std::min(limit, Bandwidth{rate});
  latency += fence_time;
  ordering = Ordering::none;
}

void MessageCosts::set_fifo_has_room(bool has_room) {
  if (has_room) {
    protocol = ProtocolKind::eager_bcopy;
  } else {
    sender_copy = {};
  }
}

MessageCosts Costs::message_costs(const Transfer& transfer, const Route& route) const {
  const bool is_remote = transfer.locality == PeerLocality::other_node;
  MessageCosts costs;

  if (transfer.verb != Verb::send) costs.protocol = ProtocolKind::one_sided;
  if (waits_for_receive(transfer)) costs.protocol = ProtocolKind::rendezvous;
  costs.uses_rdma = uses_rdma(transfer);
  costs.uses_umr = costs.uses_rdma && transfer.is_strided() && params_.has_umr();
  if (is_remote) costs.rtt = rtt_over(route);
  costs.latency = route.latency;
  costs.limit = route.limit;
  costs.wire_bytes = transfer.locality == PeerLocality::same_rank
                         ? 0
                         : with_flags(transfer.bytes, transfer.protocol);
  if (is_remote)
    costs.latency +=
        params_.nic_latency() + (transfer.qp_type == QpType::dc ? params_.dc_latency() : Time{});
  if (transfer.locality == PeerLocality::same_node && !transfer.is_by_kernel())
    costs.latency += params_.shared_memory_latency();
  // A GPU pushes into the peer's buffer as soon as it may, so its sends need no handshake.
  if ((!transfer.is_by_kernel() || transfer.verb != Verb::send) && !params_.instant_handshake())
    costs.control_latency = costs.latency;
  if (is_remote) add_wire(costs, transfer);

  if (transfer.by_adapter) {
    costs.issue_time = std::max(costs.issue_time, params_.core_direct_step());
    if (transfer.is_strided()) costs.limit = std::min(costs.limit, gathering(transfer));
  } else if (transfer.protocol >= 0) {
    add_channel(costs, transfer);
  } else if (transfer.is_by_kernel()) {
    add_kernel_send(costs, transfer);
  } else {
    add_host_protocol(costs, transfer, route);
  }
  if (is_remote && transfer.qp_type == QpType::ud && !transfer.by_adapter)
    add_datagrams(costs, transfer);
  if (route.is_staged()) costs.latency += staging(route, transfer.bytes);
  if (transfer.locality == PeerLocality::same_rank) add_own_copy(costs, transfer);
  return costs;
}

// A message from a rank to itself is a local copy. A GPU already pays for one on every receive.
void Costs::add_own_copy(MessageCosts& costs, const Transfer& transfer) const {
  if (costs.is_buffered() || (transfer.on_gpu && transfer.verb == Verb::send)) return;
  (transfer.verb == Verb::send ? costs.deliver : costs.post) +=
      copying(transfer.on_gpu).time_for(transfer.bytes);
}

void Costs::add_wire(MessageCosts& costs, const Transfer& transfer) const {
  costs.issue_time = params_.message_gap();
  costs.ordering = params_.in_order() ? Ordering::per_connection : Ordering::none;
  const Bytes header = params_.headers.at(static_cast<std::size_t>(transfer.qp_type))();
  if (header != 0) costs.wire_bytes += header * pieces_in(costs.wire_bytes, params_.mtu());
  const bool is_inline = transfer.bytes <= params_.inline_limit();
  if (!is_inline) costs.latency += params_.fetch_latency();
  if (params_.store_and_forward()) {
    costs.latency +=
        adapter_bus_.time_for((is_inline ? 1 : 2) * std::min(transfer.bytes, params_.mtu()));
  }
}

Bandwidth Costs::channel_rate(int protocol, bool is_remote) const {
  if (protocol != 1) return params_.channel_bandwidth();
  return std::min(params_.channel_bandwidth(),
                  is_remote ? params_.ll_remote_bandwidth() : params_.ll_bandwidth());
}

Time Costs::copy_by_warps(Bytes bytes, int warps, int pieces) const {
  constexpr double warps_of_channel = 16;
  return pieces * params_.copy_latency() +
         (params_.channel_bandwidth() * (warps / warps_of_channel)).time_for(bytes);
}

// Between nodes a thread block writes the whole message before the NIC is told. Within a node it
// writes straight into the peer.
void Costs::add_channel(MessageCosts& costs, const Transfer& transfer) const {
  const bool is_ll = transfer.protocol == 1;
  const bool is_remote = transfer.locality == PeerLocality::other_node;
  costs.write = channel_rate(transfer.protocol, is_remote)
                    .time_for(with_flags(transfer.bytes, transfer.protocol));
  costs.fence = params_.channel_latencies.at(static_cast<std::size_t>(transfer.protocol))();
  costs.latency += params_.gpu_message_overhead();
  if (is_remote && !is_ll) costs.flush = params_.flush_latency();
  if (is_remote) costs.latency += params_.proxy_latency() + costs.flush;
  if (is_remote) add_plugin(costs, transfer);
  costs.ordering = params_.in_order() ? Ordering::per_connection : Ordering::none;
  costs.on_channel = true;
}

// What NCCL's network plug-in adds. LL's buffers are in host memory already.
void Costs::add_plugin(MessageCosts& costs, const Transfer& transfer) const {
  const Bytes bytes = with_flags(transfer.bytes, transfer.protocol);
  costs.proxy = params_.plugin_overhead();
  if (bytes > params_.plugin_eager_limit())
    costs.latency += costs.rtt + params_.plugin_rendezvous();
  if (transfer.protocol == 1 || bytes == 0 || bytes > params_.plugin_inline_limit()) return;
  costs.proxy +=
      bytes > params_.gdrcopy_limit()
          ? params_.memcpy_latency()
          : params_.gdrcopy_latency[0]() + params_.gdrcopy_bandwidth[0]().time_for(bytes);
}

void Costs::add_kernel_send(MessageCosts& costs, const Transfer& transfer) const {
  costs.post = params_.gpu_message_overhead();
  costs.latency += params_.sync_latency();
  if (transfer.locality == PeerLocality::other_node) {
    costs.latency += params_.proxy_latency();
    costs.limit = std::min(costs.limit, params_.connection_bandwidth());
  } else if (transfer.verb == Verb::send) {
    costs.latency +=
        (params_.channel_bandwidth() * 2).time_for(std::min(transfer.bytes, params_.gpu_tail()));
  }
}

// The latency that staging in host memory adds: the start of each copy, and the time that the first
// chunk spends in every stage but the slowest.
Time Costs::staging(const Route& route, Bytes bytes) const {
  const Bytes chunk = std::min(bytes, params_.staging_chunk());
  Time total = route.between.time_for(chunk);
  Time slowest = total;
  for (std::size_t way = 0; way < route.copies.size(); ++way) {
    if (route.copies.at(way) == Bandwidth{0}) continue;
    const Time moving = route.copies.at(way).time_for(chunk);
    Time copy = params_.staging_latency() + moving;
    if (params_.gdrcopy_limit() != 0 && bytes <= params_.gdrcopy_limit()) {
      copy =
          std::min(copy, params_.gdrcopy_latency.at(way)() +
                             std::max(moving, params_.gdrcopy_bandwidth.at(way)().time_for(bytes)));
    }
    total += copy;
    slowest = std::max(slowest, moving);
  }
  return total - slowest;
}

}  // namespace collsim
