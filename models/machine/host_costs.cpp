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
void flow_beside_copy(Passage& passage, const Transfer& transfer, const Route& route) {
  if (!changes_sockets(route) && passage.drain > Time{}) {
    passage.wire_bytes = std::max<Bytes>(
        1, static_cast<Bytes>(static_cast<double>(transfer.bytes) * transfer.uncached));
  }
  passage.limit = std::min(passage.limit, rate_of(passage.wire_bytes, passage.drain));
}

}  // namespace

float Costs::uncached_share(Bytes bytes) const {
  if (2 * bytes <= figures_.cache_size()) return 0;
  return 1 - static_cast<float>(figures_.cache_size()) / static_cast<float>(2 * bytes);
}

Bandwidth Costs::host_copying(float uncached) const {
  return blend(figures_.copy_bandwidth(), figures_.uncached_bandwidth(), uncached);
}

Bandwidth Costs::host_reducing(float uncached) const {
  return blend(figures_.reduce_bandwidth(), figures_.uncached_bandwidth() * (2.0 / 3), uncached);
}

void Costs::add_host_protocol(Passage& passage, const Transfer& transfer,
                              const Route& route) const {
  const bool is_remote = transfer.reach == Reach::other_node;
  passage.post = is_remote ? figures_.send_overhead() : figures_.shared_memory_overhead();
  passage.deliver = is_remote ? figures_.recv_overhead() : figures_.shared_memory_overhead();
  // A core stalls while it fetches a message's first line from the other socket.
  if (!is_remote && !transfer.on_gpu) passage.deliver += route.latency;
  if (transfer.software == Software::verbs) return;
  if (transfer.on_gpu && is_remote && transfer.bytes > 0)
    passage.latency += figures_.gpudirect_latency();
  passage.buffered = transfer.verb == Verb::send && !passage.rendezvous;
  const bool shakes_hands = passage.rendezvous && !figures_.instant_handshake();
  if (is_remote && transfer.service == Service::ud) {
    if (shakes_hands) passage.answer = figures_.recv_overhead() + figures_.send_overhead();
    return;
  }
  if (shakes_hands) {
    passage.post += figures_.rendezvous_overhead();
    passage.answer = passage.deliver + figures_.rendezvous_overhead();
    passage.in_turn = transfer.software == Software::mpi_blocking && figures_.exchanges_in_turn();
  }
  if (uses_rdma(transfer)) {
    const Time lookup = figures_.is_pinned() ? figures_.registration_lookup() : Time{};
    passage.post += lookup;
    if (passage.rendezvous) passage.answer += lookup;
    if (transfer.verb != Verb::put)
      passage.limit = std::min(passage.limit, figures_.read_bandwidth());
  }
  if (uses_umr(transfer)) {
    passage.limit = std::min(passage.limit, gathering(transfer));
  } else if (passage.buffered && outgrows_gdrcopy(transfer)) {
    // A trace's eager send: the copy engine takes the data out of the library's buffer.
    passage.deliver += figures_.memcpy_latency();
  } else if (passage.buffered) {
    add_eager_copies(passage, transfer, route);
  } else if (transfer.is_strided()) {
    const Time copy = host_copy(transfer, transfer.bytes);
    passage.post += copy;
    passage.deliver += copy;
  } else if (transfer.reach == Reach::same_node) {
    add_single_copy(passage, transfer, route);
  }
}

void Costs::add_eager_copies(Passage& passage, const Transfer& transfer, const Route& route) const {
  const bool is_remote = transfer.reach == Reach::other_node;
  const Bytes first = transfer.is_strided() || transfer.reach == Reach::same_rank
                          ? transfer.bytes
                          : std::min(transfer.bytes, figures_.fragment());
  const Bytes rest = transfer.bytes - first;
  const Bytes later = rest == 0 ? 0 : pieces_in(rest, first);
  const auto for_the_rest = [&](Time overhead, Time first_copy) {
    return times(later, overhead) + times(rest, first_copy) / static_cast<std::int64_t>(first);
  };
  const Time out = copy_out(transfer, first);
  const Time in = copy_in(transfer, first);
  if (rest > 0) passage.drain = for_the_rest(passage.deliver, in);
  passage.deliver += in;
  // The adapter reads a long message from the caller's buffer, which it holds until it is
  // acknowledged.
  if (is_remote && rest > 0) {
    passage.buffered = false;
    return;
  }
  if (rest > 0) passage.push = for_the_rest(passage.post, out);
  passage.post += out;
  if (rest > 0 && !transfer.on_gpu) {
    flow_beside_copy(passage, transfer, route);
  } else if (!is_remote && (transfer.on_gpu || !changes_sockets(route))) {
    passage.wire_bytes = 0;
  }
}

// By the receiver's core, or by its GPU's copy engine.
void Costs::add_single_copy(Passage& passage, const Transfer& transfer, const Route& route) const {
  if (transfer.on_gpu) {
    passage.answer += figures_.memcpy_latency();
    return;
  }
  passage.drain = host_copy(transfer, transfer.bytes);
  flow_beside_copy(passage, transfer, route);
}

// Cores cut the message into packets and copy each one, at both ends, while the earlier ones
// travel.
void Costs::add_datagrams(Passage& passage, const Transfer& transfer) const {
  const Bytes packets = pieces_in(transfer.bytes, figures_.mtu());
  const Bytes first = std::min(transfer.bytes, figures_.mtu());
  // A sender that has filled its window asks for an acknowledgement at once.
  const Time each =
      figures_.packet_overhead() + std::max(figures_.send_overhead(), figures_.recv_overhead()) /
                                       std::min(figures_.ack_interval(), figures_.window());
  const Time head = each + host_copy(transfer, first);
  passage.push = passage.drain =
      times(packets - 1, each) + host_copy(transfer, transfer.bytes - first);
  passage.deliver += head;
  passage.packets = static_cast<std::uint32_t>(std::min<Bytes>(packets, UINT32_MAX));
  if (packets > 1) {
    const Bytes on_wire =
        figures_.mtu() + figures_.headers[static_cast<std::size_t>(Service::ud)]();
    passage.limit = std::min(passage.limit, rate_of(on_wire, std::max(head, passage.issue)));
    if (std::cmp_greater(packets, figures_.window())) {
      const Time round_trip =
          2 * (head + passage.latency) + figures_.send_overhead() + figures_.recv_overhead();
      passage.limit = std::min(
          passage.limit, rate_of(on_wire * static_cast<Bytes>(figures_.window()), round_trip));
    }
  }
  // Data that was asked for starts when the request arrives, not when it is posted.
  (passage.rendezvous || transfer.verb == Verb::get ? passage.latency : passage.post) += head;
}

Bandwidth Costs::gathering(const Transfer& transfer) const {
  return rate_of(transfer.block, figures_.umr_block_time());
}

Time Costs::host_copy(const Transfer& transfer, Bytes bytes) const {
  if (!transfer.is_strided()) {
    const Bandwidth rate = host_copying(transfer.uncached);
    return (transfer.reach == Reach::same_node ? std::min(rate, figures_.shared_memory_bandwidth())
                                               : rate)
        .time_for(bytes);
  }
  return figures_.pack_bandwidth().time_for(bytes) +
         times(bytes / transfer.block, figures_.pack_block_time());
}

// Into a buffer of the library's. An adapter reads a GPU's data where it lies.
Time Costs::copy_out(const Transfer& transfer, Bytes bytes) const {
  if (!transfer.on_gpu) return host_copy(transfer, bytes);
  if (transfer.reach == Reach::other_node || bytes == 0) return {};
  return figures_.gdrcopy_latency[0]() + figures_.gdrcopy_bandwidth[0]().time_for(bytes);
}

Time Costs::copy_in(const Transfer& transfer, Bytes bytes) const {
  if (!transfer.on_gpu) return host_copy(transfer, bytes);
  return bytes == 0
             ? Time{}
             : figures_.gdrcopy_latency[1]() + figures_.gdrcopy_bandwidth[1]().time_for(bytes);
}

}  // namespace collsim
