#include "models/machine/costs.hpp"

namespace collsim {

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
  const Time flow = std::min(route.narrowest(), passage.limit).time_for(passage.wire_bytes);
  return passage.post + passage.issue + handshake + passage.latency +
         std::max(flow, passage.drain) + passage.deliver;
}

void add_idle_time(Passage& passage, const Route& route, Time idle) {
  if (passage.wire_bytes == 0 || idle == Time{}) return;
  const auto bytes = static_cast<double>(passage.wire_bytes);
  const double sending = bytes / std::min(route.narrowest(), passage.limit).bytes_per_second;
  passage.limit = {bytes / (sending + to_seconds(idle))};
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
        figures_.nic_latency() + (transfer.service == Service::dc ? figures_.dc_latency() : Time{});
  if (transfer.reach == Reach::same_node && !transfer.is_by_kernel())
    passage.latency += figures_.shared_memory_latency();
  // A GPU pushes into the peer's buffer as soon as it may, so its sends need no handshake.
  if ((!transfer.is_by_kernel() || transfer.verb != Verb::send) && !figures_.instant_handshake())
    passage.control = passage.latency;
  if (is_remote) add_wire(passage, transfer);

  if (transfer.by_adapter) {
    passage.issue = std::max(passage.issue, figures_.core_direct_step());
    if (transfer.is_strided()) passage.limit = std::min(passage.limit, gathering(transfer));
  } else if (transfer.protocol >= 0) {
    add_channel(passage, transfer);
  } else if (transfer.is_by_kernel()) {
    add_kernel_send(passage, transfer);
  } else {
    add_host_protocol(passage, transfer, route);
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
  passage.issue = figures_.message_gap();
  passage.in_order = figures_.in_order();
  const Bytes header = figures_.headers.at(static_cast<std::size_t>(transfer.service))();
  if (header != 0) passage.wire_bytes += header * pieces_in(passage.wire_bytes, figures_.mtu());
  const bool is_inline = transfer.bytes <= figures_.inline_limit();
  if (!is_inline) passage.latency += figures_.fetch_latency();
  if (figures_.store_and_forward()) {
    passage.latency +=
        adapter_bus_.time_for((is_inline ? 1 : 2) * std::min(transfer.bytes, figures_.mtu()));
  }
}

Bandwidth Costs::channel_rate(int protocol, bool is_remote) const {
  if (protocol != 1) return figures_.channel_bandwidth();
  return std::min(figures_.channel_bandwidth(),
                  is_remote ? figures_.ll_remote_bandwidth() : figures_.ll_bandwidth());
}

// A thread block writes a whole message before an adapter is told of it, but straight into a peer.
void Costs::add_channel(Passage& passage, const Transfer& transfer) const {
  const bool is_ll = transfer.protocol == 1;
  const bool is_remote = transfer.reach == Reach::other_node;
  passage.write = channel_rate(transfer.protocol, is_remote)
                      .time_for(with_flags(transfer.bytes, transfer.protocol));
  passage.fence = figures_.channel_latencies.at(static_cast<std::size_t>(transfer.protocol))();
  passage.latency += figures_.gpu_message_overhead();
  if (is_remote && !is_ll) passage.flush = figures_.flush_latency();
  if (is_remote) passage.latency += figures_.proxy_latency() + passage.flush;
  passage.in_order = figures_.in_order();
  passage.holds_slot = true;
}

void Costs::add_kernel_send(Passage& passage, const Transfer& transfer) const {
  passage.post = figures_.gpu_message_overhead();
  passage.latency += figures_.sync_latency();
  if (transfer.reach == Reach::other_node) {
    passage.latency += figures_.proxy_latency();
    passage.limit = std::min(passage.limit, figures_.connection_bandwidth());
  } else if (transfer.verb == Verb::send) {
    passage.latency +=
        (figures_.channel_bandwidth() * 2).time_for(std::min(transfer.bytes, figures_.gpu_tail()));
  }
}

// What it adds to a flow over the whole route: the start of each copy, and the time that the first
// chunk spends in every stage but the slowest.
Time Costs::staging(const Route& route, Bytes bytes) const {
  const Bytes chunk = std::min(bytes, figures_.staging_chunk());
  Time total = route.between.time_for(chunk);
  Time slowest = total;
  for (std::size_t way = 0; way < route.copies.size(); ++way) {
    if (route.copies.at(way) == Bandwidth{0}) continue;
    const Time moving = route.copies.at(way).time_for(chunk);
    Time copy = figures_.staging_latency() + moving;
    if (figures_.gdrcopy_limit() != 0 && bytes <= figures_.gdrcopy_limit()) {
      copy = std::min(copy,
                      figures_.gdrcopy_latency.at(way)() +
                          std::max(moving, figures_.gdrcopy_bandwidth.at(way)().time_for(bytes)));
    }
    total += copy;
    slowest = std::max(slowest, moving);
  }
  return total - slowest;
}

}  // namespace collsim
