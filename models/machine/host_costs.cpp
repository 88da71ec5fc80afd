// The stages of a message that cores send and receive.
#include <utility>

#include "models/machine/costs.hpp"

namespace collsim {
namespace {

Bandwidth rate_of(Bytes bytes, Time time) {
  return time == Time{} ? Bandwidth{} : Bandwidth{static_cast<double>(bytes) / to_seconds(time)};
}

Time times(Bytes count, Time each) {
  return from_seconds(static_cast<double>(count) * to_seconds(each));
}

Bandwidth blend(Bandwidth cached, Bandwidth uncached, double share) {
  if (share == 0 || cached <= uncached) return cached;
  return {1 / ((1 - share) / cached.bytes_per_second + share / uncached.bytes_per_second)};
}

// Of a route between host buffers of one node.
bool changes_sockets(const Route& route) { return route.latency > Time{}; }

// Only what misses the cache, or changes sockets, loads the links. It is spread over the copy.
void flow_beside_copy(MessageCosts& costs, const Transfer& transfer, const Route& route) {
  if (!changes_sockets(route) && costs.receiver_copy > Time{}) {
    costs.wire_bytes = std::max<Bytes>(
        1, static_cast<Bytes>(static_cast<double>(transfer.bytes) * transfer.uncached));
  }
  costs.limit = std::min(costs.limit, rate_of(costs.wire_bytes, costs.receiver_copy));
}

}  // namespace

float Costs::uncached_share(Bytes bytes) const {
  if (2 * bytes <= params_.cache_size()) return 0;
  return 1 - static_cast<float>(params_.cache_size()) / static_cast<float>(2 * bytes);
}

Bandwidth Costs::host_copying(float uncached) const {
  return blend(params_.copy_bandwidth(), params_.uncached_bandwidth(), uncached);
}

Bandwidth Costs::host_reducing(float uncached) const {
  return blend(params_.reduce_bandwidth(), params_.uncached_bandwidth() * (2.0 / 3), uncached);
}

void Costs::add_host_protocol(MessageCosts& costs, const Transfer& transfer,
                              const Route& route) const {
  const bool is_remote = transfer.locality == PeerLocality::other_node;
  costs.post = is_remote ? params_.send_overhead() : params_.shared_memory_overhead();
  costs.deliver = is_remote ? params_.recv_overhead() : params_.shared_memory_overhead();
  // A core stalls while it fetches a message's first line from the other socket.
  if (!is_remote && !transfer.on_gpu) costs.deliver += route.latency;
  if (transfer.stack == Stack::verbs) return;
  if (transfer.on_gpu && is_remote && transfer.bytes > 0)
    costs.latency += params_.gpudirect_latency();
  if (costs.protocol == ProtocolKind::eager_zcopy) costs.protocol = ProtocolKind::eager_bcopy;
  const bool shakes_hands = costs.is_rendezvous() && !params_.instant_handshake();
  if (is_remote && transfer.qp_type == QpType::ud) {
    if (shakes_hands) costs.rts_handling = params_.recv_overhead() + params_.send_overhead();
    return;
  }
  if (shakes_hands) {
    costs.post += params_.rendezvous_overhead();
    costs.rts_handling = costs.deliver + params_.rendezvous_overhead();
    if (transfer.stack == Stack::mpi_blocking && params_.exchanges_in_turn() &&
        costs.ordering != Ordering::none)
      costs.ordering = Ordering::half_duplex;
  }
  if (costs.uses_rdma) {
    const Time lookup = params_.is_pinned() ? params_.registration_lookup() : Time{};
    costs.post += lookup;
    if (costs.is_rendezvous()) costs.rts_handling += lookup;
    if (transfer.verb != Verb::put) costs.limit = std::min(costs.limit, params_.read_bandwidth());
  }
  add_host_copies(costs, transfer, route);
}

void Costs::add_host_copies(MessageCosts& costs, const Transfer& transfer,
                            const Route& route) const {
  if (costs.uses_umr) {
    costs.limit = std::min(costs.limit, gathering(transfer));
  } else if (costs.is_buffered() && outgrows_gdrcopy(transfer)) {
    // A trace's eager send: the copy engine takes the data out of the library's buffer.
    costs.deliver += params_.memcpy_latency();
  } else if (costs.is_buffered()) {
    add_eager_copies(costs, transfer, route);
  } else if (transfer.is_strided()) {
    const Time copy = host_copy(transfer, transfer.bytes);
    costs.post += copy;
    costs.deliver += copy;
  } else if (transfer.locality == PeerLocality::same_node) {
    add_single_copy(costs, transfer, route);
  }
}

void Costs::add_eager_copies(MessageCosts& costs, const Transfer& transfer,
                             const Route& route) const {
  const bool is_remote = transfer.locality == PeerLocality::other_node;
  const Bytes first = transfer.is_strided() || transfer.locality == PeerLocality::same_rank
                          ? transfer.bytes
                          : std::min(transfer.bytes, params_.fragment());
  const Bytes rest = transfer.bytes - first;
  const Bytes later = rest == 0 ? 0 : pieces_in(rest, first);
  const auto for_the_rest = [&](Time overhead, Time first_copy) {
    return times(later, overhead) + times(rest, first_copy) / static_cast<std::int64_t>(first);
  };
  const Time out = copy_out(transfer, first);
  const Time in = copy_in(transfer, first);
  if (rest > 0) costs.receiver_copy = for_the_rest(costs.deliver, in);
  costs.deliver += in;
  // The adapter reads a long message from the caller's buffer, which it holds until it is
  // acknowledged.
  if (is_remote && rest > 0) {
    costs.protocol = ProtocolKind::eager_zcopy;
    return;
  }
  if (rest > 0) costs.sender_copy = for_the_rest(costs.post, out);
  costs.post += out;
  if (rest > 0 && !transfer.on_gpu) {
    flow_beside_copy(costs, transfer, route);
  } else if (!is_remote && (transfer.on_gpu || !changes_sockets(route))) {
    costs.wire_bytes = 0;
  }
}

// By the receiver's core, or by its GPU's copy engine.
void Costs::add_single_copy(MessageCosts& costs, const Transfer& transfer,
                            const Route& route) const {
  if (transfer.on_gpu) {
    costs.rts_handling += params_.memcpy_latency();
    return;
  }
  costs.receiver_copy = host_copy(transfer, transfer.bytes);
  flow_beside_copy(costs, transfer, route);
}

// Cores cut the message into packets and copy each one, at both ends, while the earlier ones
// travel.
void Costs::add_datagrams(MessageCosts& costs, const Transfer& transfer) const {
  const Bytes packets = pieces_in(transfer.bytes, params_.mtu());
  const Bytes first = std::min(transfer.bytes, params_.mtu());
  // A sender that has filled its window asks for an acknowledgement at once.
  const Time each =
      params_.packet_overhead() + std::max(params_.send_overhead(), params_.recv_overhead()) /
                                      std::min(params_.ack_interval(), params_.window());
  const Time head = each + host_copy(transfer, first);
  costs.sender_copy = costs.receiver_copy =
      times(packets - 1, each) + host_copy(transfer, transfer.bytes - first);
  costs.deliver += head;
  costs.packets = static_cast<std::uint32_t>(std::min<Bytes>(packets, UINT32_MAX));
  if (packets > 1) {
    const Bytes on_wire = params_.mtu() + params_.headers[static_cast<std::size_t>(QpType::ud)]();
    costs.limit = std::min(costs.limit, rate_of(on_wire, std::max(head, costs.issue_time)));
    if (std::cmp_greater(packets, params_.window())) {
      const Time round_trip =
          2 * (head + costs.latency) + params_.send_overhead() + params_.recv_overhead();
      costs.limit = std::min(costs.limit,
                             rate_of(on_wire * static_cast<Bytes>(params_.window()), round_trip));
    }
  }
  // Data that was asked for starts when the request arrives, not when it is posted.
  (costs.is_rendezvous() || transfer.verb == Verb::get ? costs.latency : costs.post) += head;
}

Bandwidth Costs::gathering(const Transfer& transfer) const {
  return rate_of(transfer.block, params_.umr_block_time());
}

Time Costs::host_copy(const Transfer& transfer, Bytes bytes) const {
  if (!transfer.is_strided()) {
    const Bandwidth rate = host_copying(transfer.uncached);
    return (transfer.locality == PeerLocality::same_node
                ? std::min(rate, params_.shared_memory_bandwidth())
                : rate)
        .time_for(bytes);
  }
  return params_.pack_bandwidth().time_for(bytes) +
         times(bytes / transfer.block, params_.pack_block_time());
}

// Into a buffer of the library's. An adapter reads a GPU's data where it lies.
Time Costs::copy_out(const Transfer& transfer, Bytes bytes) const {
  if (!transfer.on_gpu) return host_copy(transfer, bytes);
  if (transfer.locality == PeerLocality::other_node || bytes == 0) return {};
  return params_.gdrcopy_latency[0]() + params_.gdrcopy_bandwidth[0]().time_for(bytes);
}

Time Costs::copy_in(const Transfer& transfer, Bytes bytes) const {
  if (!transfer.on_gpu) return host_copy(transfer, bytes);
  return bytes == 0 ? Time{}
                    : params_.gdrcopy_latency[1]() + params_.gdrcopy_bandwidth[1]().time_for(bytes);
}

}  // namespace collsim
