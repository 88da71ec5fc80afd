#pragma once

#include "models/machine/adapter_params.hpp"
#include "models/machine/library_params.hpp"
#include "models/machine/offload_params.hpp"
#include "models/machine/params.hpp"
#include "models/node/params.hpp"
#include "models/system/system.hpp"

namespace collsim {

// The keys that messages need, parsed once. Each counts as read when it is called.
struct CostParams {
  const System& system;

  [[nodiscard]] Tracked<bool> is(const Param<Choice>& key, Choice value) const {
    return system.tracked(key).transform([&](Choice choice) { return choice == value; });
  }

  Tracked<Time> nic_latency = system.tracked(param::nic_latency);
  Tracked<Time> message_gap =
      system.tracked(param::message_rate).transform([](Frequency rate) { return rate.period(); });
  Tracked<Bytes> mtu = system.tracked(param::mtu);
  // By QpType.
  std::array<Tracked<Bytes>, 4> headers{
      system.tracked(param::header), system.tracked(param::xrc_header),
      system.tracked(param::ud_header), system.tracked(param::dc_header)};
  Tracked<Bytes> inline_limit = system.tracked(param::inline_limit);
  Tracked<Time> fetch_latency = system.tracked(param::fetch_latency);
  Tracked<Bytes> eager_limit = system.tracked(param::eager_limit);
  Tracked<Bytes> fragment = system.tracked(param::fragment);
  Tracked<Bytes> blocking_rendezvous = system.tracked(param::blocking_rendezvous);
  Tracked<bool> exchanges_in_turn = system.tracked(param::exchange_in_turn);
  Tracked<bool> instant_handshake = is(param::rendezvous, "instant");
  Tracked<bool> in_order = system.tracked(param::in_order);
  Tracked<bool> store_and_forward = system.tracked(param::store_and_forward);
  Tracked<Bandwidth> read_bandwidth = system.tracked(param::read_bandwidth);
  Tracked<Time> packet_overhead = system.tracked(param::packet_overhead);
  Tracked<int> window = system.tracked(param::window);
  Tracked<int> ack_interval = system.tracked(param::ack_interval);
  Tracked<Time> dc_latency = system.tracked(param::dc_latency);
  Tracked<bool> is_pinned = is(param::registration, "pinned");
  Tracked<Time> registration_lookup = system.tracked(param::registration_lookup);
  Tracked<bool> has_umr = is(param::strided, "umr");
  Tracked<Time> umr_block_time = system.tracked(param::umr_block_time);
  Tracked<Time> core_direct_step = system.tracked(param::core_direct_step);

  Tracked<Time> send_overhead = system.tracked(param::send_overhead);
  Tracked<Time> recv_overhead = system.tracked(param::recv_overhead);
  Tracked<Time> rendezvous_overhead = system.tracked(param::rendezvous_overhead);
  Tracked<Bandwidth> copy_bandwidth = system.tracked(param::copy_bandwidth);
  Tracked<Bandwidth> reduce_bandwidth = system.tracked(param::reduce_bandwidth);
  Tracked<Time> copy_overhead = system.tracked(param::copy_overhead);
  Tracked<Bytes> cache_size = system.tracked(param::cache_size);
  Tracked<Bandwidth> uncached_bandwidth = system.tracked(param::uncached_bandwidth);
  Tracked<Bandwidth> pack_bandwidth = system.tracked(param::pack_bandwidth);
  Tracked<Time> pack_block_time = system.tracked(param::pack_block_time);
  Tracked<Time> shared_memory_latency = system.tracked(param::shared_memory_latency);
  Tracked<Time> shared_memory_overhead = system.tracked(param::shared_memory_overhead);
  Tracked<Bandwidth> shared_memory_bandwidth = system.tracked(param::shared_memory_bandwidth);
  Tracked<Bytes> shared_memory_eager_limit = system.tracked(param::shared_memory_eager_limit);

  Tracked<Time> launch_latency = system.tracked(param::launch_latency);
  Tracked<Time> queued_launch_latency = system.tracked(param::queued_launch_latency);
  Tracked<int> gpus_per_thread = system.tracked(param::gpus_per_thread);
  Tracked<Bandwidth> connection_bandwidth = system.tracked(param::connection_bandwidth);
  Tracked<Time> memcpy_latency = system.tracked(param::memcpy_latency);
  Tracked<Bandwidth> pageable_bandwidth = system.tracked(param::pageable_bandwidth);
  Tracked<Time> gpudirect_latency = system.tracked(param::gpudirect_latency);
  Tracked<Time> gpu_message_overhead = system.tracked(param::gpu_message_overhead);
  Tracked<Time> sync_latency = system.tracked(param::sync_latency);
  // By protocol: Simple, LL and LL128.
  std::array<Tracked<Time>, 3> channel_latencies{sync_latency,
                                                 system.tracked(param::ll_sync_latency),
                                                 system.tracked(param::ll128_sync_latency)};
  Tracked<Bandwidth> channel_bandwidth = system.tracked(param::channel_bandwidth);
  Tracked<Bandwidth> ll_bandwidth = system.tracked(param::ll_bandwidth);
  Tracked<Bandwidth> ll_remote_bandwidth = system.tracked(param::ll_remote_bandwidth);
  Tracked<Time> copy_latency = system.tracked(param::channel_copy_latency);
  Tracked<Time> channel_setup = system.tracked(param::channel_setup);
  Tracked<Bytes> gpu_tail = system.tracked(param::gpu_tail);
  Tracked<Time> proxy_latency = system.tracked(param::proxy_latency);
  Tracked<Time> plugin_overhead = system.tracked(param::plugin_overhead);
  Tracked<Bytes> plugin_inline_limit = system.tracked(param::plugin_inline_limit);
  Tracked<Bytes> plugin_eager_limit = system.tracked(param::plugin_eager_limit);
  Tracked<Time> plugin_rendezvous = system.tracked(param::plugin_rendezvous);
  Tracked<Time> flush_latency = system.tracked(param::flush_latency);
  Tracked<Time> staging_latency = system.tracked(param::staging_latency);
  Tracked<Bytes> staging_chunk = system.tracked(param::staging_chunk);
  Tracked<Bytes> gdrcopy_limit = system.tracked(param::gdrcopy_limit);
  // Out of a GPU, then into one.
  std::array<Tracked<Time>, 2> gdrcopy_latency{system.tracked(param::gdrcopy_read_latency),
                                               system.tracked(param::gdrcopy_write_latency)};
  std::array<Tracked<Bandwidth>, 2> gdrcopy_bandwidth{
      system.tracked(param::gdrcopy_read_bandwidth),
      system.tracked(param::gdrcopy_write_bandwidth)};
  Tracked<Bytes> gpu_eager_limit = system.tracked(param::gpu_eager_limit);
  Tracked<Bandwidth> gpu_memory = system.tracked(param::gpu_memory_bandwidth);
};

}  // namespace collsim
