#include "models/machine/costs.hpp"

#include <utility>

namespace collsim {
namespace {

Bytes pieces_in(Bytes bytes, Bytes piece) {
  return std::max<Bytes>(1, (bytes + piece - 1) / piece);
}

Bandwidth rate_of(Bytes bytes, Time time) {
  return time == Time{} ? Bandwidth{} : Bandwidth{static_cast<double>(bytes) / to_seconds(time)};
}

Time times(Bytes count, Time each) {
  return from_seconds(static_cast<double>(count) * to_seconds(each));
}

}  // namespace

const Names& transport_names() {
  static const Names names = split(param::transport.choices, ',');
  return names;
}

Transport usual_transport(const System& system) {
  return static_cast<Transport>(
      parse_name(system.get(param::transport), transport_names(), "a transport"));
}

Transport transport_for(const System& system, Transport wanted, int ranks) {
  if (wanted != Transport::automatic) return wanted;
  return ranks <= system.get(param::rc_limit) ? Transport::rc : Transport::dc;
}

Time idle_time(const Passage& passage, const Route& route) {
  const Time handshake = passage.rendezvous ? 2 * passage.control + passage.answer : Time{};
  return passage.post + passage.issue + handshake + passage.latency +
         std::min(route.narrowest(), passage.limit).time_for(passage.wire_bytes) + passage.deliver;
}

Passage Costs::passage(const Transfer& transfer, const Route& route) const {
  const bool is_remote = transfer.reach == Reach::other_node;
  Passage passage;

  passage.rendezvous = waits_for_receive(transfer);
  passage.latency = route.latency;
  passage.limit = route.limit;
  passage.wire_bytes =
      transfer.reach == Reach::same_rank ? 0 : with_flags(transfer.bytes, transfer.protocol);
  if (is_remote)
    passage.latency +=
        figures_.nic_latency + (transfer.service == Service::dc ? figures_.dc_latency : Time{});
  if (transfer.reach == Reach::same_node && !transfer.on_gpu)
    passage.latency += figures_.shared_memory_latency;
  // A GPU pushes into the peer's buffer as soon as it may, so its sends need no handshake.
  if (!figures_.instant_handshake && (!transfer.on_gpu || transfer.verb != Verb::send))
    passage.control = passage.latency;
  if (is_remote) add_wire(passage, transfer);

  if (transfer.by_adapter) {
    passage.issue = std::max(passage.issue, figures_.core_direct_step);
    if (transfer.is_strided()) passage.limit = std::min(passage.limit, gathering(transfer));
  } else if (transfer.protocol >= 0) {
    add_channel(passage, transfer, route);
  } else if (transfer.on_gpu) {
    passage.post = figures_.gpu_message_overhead;
    passage.latency += figures_.sync_latency + (is_remote ? figures_.proxy_latency : Time{});
  } else {
    add_host_protocol(passage, transfer);
  }
  if (is_remote && transfer.service == Service::ud && !transfer.by_adapter)
    add_datagrams(passage, transfer);
  if (route.is_staged()) passage.latency += staging(route, transfer.bytes);
  if (transfer.reach == Reach::same_rank) add_own_copy(passage, transfer);
  return passage;
}

// No route leads from a rank to itself, so it copies. A GPU does that on every receive.
void Costs::add_own_copy(Passage& passage, const Transfer& transfer) const {
  if (passage.buffered || (transfer.on_gpu && transfer.verb == Verb::send)) return;
  (transfer.verb == Verb::send ? passage.deliver : passage.post) +=
      copying(transfer.on_gpu).time_for(transfer.bytes);
}

void Costs::add_wire(Passage& passage, const Transfer& transfer) const {
  passage.issue = figures_.message_gap;
  passage.in_order = figures_.in_order;
  const Bytes header = figures_.headers.at(static_cast<std::size_t>(transfer.service));
  if (header != 0) passage.wire_bytes += header * pieces_in(passage.wire_bytes, figures_.mtu);
  const bool is_inline = transfer.bytes <= figures_.inline_limit;
  if (!is_inline) passage.latency += figures_.fetch_latency;
  if (figures_.store_and_forward) {
    passage.latency +=
        adapter_bus_.time_for((is_inline ? 1 : 2) * std::min(transfer.bytes, figures_.mtu));
  }
}

// A thread block writes a whole message before an adapter is told of it, but straight into a peer.
void Costs::add_channel(Passage& passage, const Transfer& transfer, const Route& route) const {
  const Bytes bytes = with_flags(transfer.bytes, transfer.protocol);
  passage.write = figures_.channel_bandwidth.time_for(bytes);
  if (transfer.reach != Reach::other_node)
    passage.written_in_flight = std::min(passage.write, route.narrowest().time_for(bytes));
  passage.latency += figures_.gpu_message_overhead +
                     figures_.channel_latencies.at(static_cast<std::size_t>(transfer.protocol));
  if (transfer.reach == Reach::other_node) passage.latency += figures_.proxy_latency;
  passage.in_order = figures_.in_order;
  passage.holds_slot = true;
}

void Costs::add_host_protocol(Passage& passage, const Transfer& transfer) const {
  passage.post = figures_.send_overhead;
  passage.deliver = figures_.recv_overhead;
  passage.buffered = transfer.verb == Verb::send && !passage.rendezvous;
  const bool shakes_hands = passage.rendezvous && !figures_.instant_handshake;
  if (transfer.reach == Reach::other_node && transfer.service == Service::ud) {
    if (shakes_hands) passage.answer = figures_.recv_overhead + figures_.send_overhead;
    return;
  }
  if (shakes_hands) {
    passage.post += figures_.rendezvous_overhead;
    passage.answer = figures_.recv_overhead + figures_.rendezvous_overhead;
  }
  if (uses_rdma(transfer)) {
    passage.post += figures_.registration_lookup;
    if (passage.rendezvous) passage.answer += figures_.registration_lookup;
    if (transfer.verb != Verb::put)
      passage.limit = std::min(passage.limit, figures_.read_bandwidth);
  }
  if (uses_umr(transfer)) {
    passage.limit = std::min(passage.limit, gathering(transfer));
  } else if (passage.buffered || transfer.is_strided()) {
    const Time copy = host_copy(transfer, transfer.bytes);
    passage.post += copy;
    passage.deliver += copy;
    if (passage.buffered && transfer.reach != Reach::other_node) passage.wire_bytes = 0;
  }
}

// Cores cut the message into packets and copy each one, at both ends, while the earlier ones
// travel.
void Costs::add_datagrams(Passage& passage, const Transfer& transfer) const {
  const Bytes packets = pieces_in(transfer.bytes, figures_.mtu);
  const Bytes first = std::min(transfer.bytes, figures_.mtu);
  // A sender that has filled its window asks for an acknowledgement at once.
  const Time each =
      figures_.packet_overhead + std::max(figures_.send_overhead, figures_.recv_overhead) /
                                     std::min(figures_.ack_interval, figures_.window);
  const Time head = each + host_copy(transfer, first);
  passage.push = passage.drain =
      times(packets - 1, each) + host_copy(transfer, transfer.bytes - first);
  passage.deliver += head;
  passage.packets = static_cast<std::uint32_t>(std::min<Bytes>(packets, UINT32_MAX));
  if (packets > 1) {
    const Bytes on_wire = figures_.mtu + figures_.headers[static_cast<std::size_t>(Service::ud)];
    passage.limit = std::min(passage.limit, rate_of(on_wire, std::max(head, passage.issue)));
    if (std::cmp_greater(packets, figures_.window)) {
      const Time round_trip =
          2 * (head + passage.latency) + figures_.send_overhead + figures_.recv_overhead;
      passage.limit = std::min(passage.limit,
                               rate_of(on_wire * static_cast<Bytes>(figures_.window), round_trip));
    }
  }
  // Data that was asked for starts when the request arrives, not when it is posted.
  (passage.rendezvous || transfer.verb == Verb::get ? passage.latency : passage.post) += head;
}

Bandwidth Costs::gathering(const Transfer& transfer) const {
  return rate_of(transfer.block, figures_.umr_block_time);
}

Time Costs::host_copy(const Transfer& transfer, Bytes bytes) const {
  if (!transfer.is_strided()) return figures_.copy_bandwidth.time_for(bytes);
  return figures_.pack_bandwidth.time_for(bytes) +
         times(bytes / transfer.block, figures_.pack_block_time);
}

// What it adds to a flow over the whole route: the start of each copy, and the time that the first
// chunk spends in every stage but the slowest.
Time Costs::staging(const Route& route, Bytes bytes) const {
  const Bytes chunk = std::min(bytes, figures_.staging_chunk);
  Time total = route.between.time_for(chunk);
  Time slowest = total;
  for (std::size_t way = 0; way < route.copies.size(); ++way) {
    if (route.copies.at(way) == Bandwidth{0}) continue;
    const Time moving = route.copies.at(way).time_for(chunk);
    Time copy = figures_.staging_latency + moving;
    if (figures_.gdrcopy_limit != 0 && bytes <= figures_.gdrcopy_limit) {
      copy =
          std::min(copy, figures_.gdrcopy_latency.at(way) +
                             std::max(moving, figures_.gdrcopy_bandwidth.at(way).time_for(bytes)));
    }
    total += copy;
    slowest = std::max(slowest, moving);
  }
  return total - slowest;
}

}  // namespace collsim
