#include "models/machine/costs.hpp"

#include "models/machine/params.hpp"

namespace collsim {

Time idle_time(const Passage& passage, const Route& route) {
  const Time handshake = passage.rendezvous ? 2 * passage.control + passage.answer : Time{};
  return passage.post + passage.issue + handshake + passage.latency +
         route.narrowest.time_for(passage.wire_bytes) + passage.deliver;
}

Costs::Costs(const System& system)
    : nic_latency_(system.get(param::nic_latency)),
      message_gap_(system.get(param::message_rate).period()),
      mtu_(system.get(param::mtu)),
      header_(system.get(param::header)),
      inline_limit_(system.get(param::inline_limit)),
      fetch_latency_(system.get(param::fetch_latency)),
      eager_limit_(system.get(param::eager_limit)),
      instant_handshake_(system.get(param::rendezvous) == "instant"),
      in_order_(system.get(param::in_order)),
      send_overhead_(system.get(param::send_overhead)),
      recv_overhead_(system.get(param::recv_overhead)),
      rendezvous_overhead_(system.get(param::rendezvous_overhead)),
      copy_bandwidth_(system.get(param::copy_bandwidth)),
      reduce_bandwidth_(system.get(param::reduce_bandwidth)),
      shared_memory_latency_(system.get(param::shared_memory_latency)),
      shared_memory_eager_limit_(system.get(param::shared_memory_eager_limit)),
      launch_latency_(system.get(param::launch_latency)),
      gpu_message_overhead_(system.get(param::gpu_message_overhead)),
      sync_latency_(system.get(param::sync_latency)),
      proxy_latency_(system.get(param::proxy_latency)),
      staging_latency_(system.get(param::staging_latency)),
      gpu_eager_limit_(system.get(param::gpu_eager_limit)),
      gpu_memory_(system.get(param::gpu_memory_bandwidth)) {}

Bytes Costs::eager_limit(Reach reach, bool on_gpu) const {
  if (on_gpu) return gpu_eager_limit_;
  return reach == Reach::other_node ? eager_limit_ : shared_memory_eager_limit_;
}

Passage Costs::passage(Verb verb, Reach reach, bool on_gpu, Bytes bytes, Time route_latency) const {
  const Bytes limit = eager_limit(reach, on_gpu);
  Passage passage;
  passage.rendezvous = verb == Verb::send && (limit == 0 || bytes > limit);
  passage.latency = route_latency;
  passage.wire_bytes = reach == Reach::same_rank ? 0 : bytes;
  if (reach == Reach::other_node) passage.latency += nic_latency_;
  if (reach == Reach::same_node && !on_gpu) passage.latency += shared_memory_latency_;
  // A GPU pushes into the peer's buffer as soon as it may, so its sends need no handshake.
  if (!instant_handshake_ && (!on_gpu || verb != Verb::send)) passage.control = passage.latency;
  if (reach == Reach::other_node) add_wire(passage, bytes);

  if (on_gpu) {
    passage.post = gpu_message_overhead_;
    passage.latency += sync_latency_ + (reach == Reach::other_node ? proxy_latency_ : Time{});
  } else {
    add_host_protocol(passage, verb, reach, bytes);
  }
  // No route leads from a rank to itself, so it copies. A GPU does that on every receive.
  if (reach == Reach::same_rank && !passage.buffered && (!on_gpu || verb != Verb::send)) {
    (verb == Verb::send ? passage.deliver : passage.post) += copying(on_gpu).time_for(bytes);
  }
  return passage;
}

void Costs::add_wire(Passage& passage, Bytes bytes) const {
  passage.issue = message_gap_;
  passage.in_order = in_order_;
  if (header_ != 0) passage.wire_bytes += header_ * std::max<Bytes>(1, (bytes + mtu_ - 1) / mtu_);
  if (bytes > inline_limit_) passage.latency += fetch_latency_;
}

void Costs::add_host_protocol(Passage& passage, Verb verb, Reach reach, Bytes bytes) const {
  passage.post = send_overhead_;
  passage.deliver = recv_overhead_;
  if (passage.rendezvous) {
    if (instant_handshake_) return;
    passage.post += rendezvous_overhead_;
    passage.answer = recv_overhead_ + rendezvous_overhead_;
  } else if (verb == Verb::send) {
    const Time copy = copy_bandwidth_.time_for(bytes);
    passage.post += copy;
    passage.deliver += copy;
    passage.buffered = true;
    if (reach != Reach::other_node) passage.wire_bytes = 0;
  }
}

}  // namespace collsim
