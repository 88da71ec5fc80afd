#pragma once

#include "models/machine/adapter_params.hpp"
#include "models/machine/library_params.hpp"
#include "models/machine/offload_params.hpp"
#include "models/machine/params.hpp"
#include "models/node/params.hpp"
#include "models/system/system.hpp"

namespace collsim {

// The keys that each message needs, parsed once.
struct Figures {
  const System& system;

  Time nic_latency = system.get(param::nic_latency);
  Time message_gap = system.get(param::message_rate).period();
  Bytes mtu = system.get(param::mtu);
  // By Service.
  std::array<Bytes, 4> headers{system.get(param::header), system.get(param::xrc_header),
                               system.get(param::ud_header), system.get(param::dc_header)};
  Bytes inline_limit = system.get(param::inline_limit);
  Time fetch_latency = system.get(param::fetch_latency);
  Bytes eager_limit = system.get(param::eager_limit);
  Bytes fragment = system.get(param::fragment);
  Bytes blocking_rendezvous = system.get(param::blocking_rendezvous);
  bool exchanges_in_turn = system.get(param::exchange_in_turn);
  bool instant_handshake = system.get(param::rendezvous) == "instant";
  bool in_order = system.get(param::in_order);
  bool store_and_forward = system.get(param::store_and_forward);
  Bandwidth read_bandwidth = system.get(param::read_bandwidth);
  Time packet_overhead = system.get(param::packet_overhead);
  int window = system.get(param::window);
  int ack_interval = system.get(param::ack_interval);
  Time dc_latency = system.get(param::dc_latency);
  Time registration_lookup =
      system.get(param::registration) == "pinned" ? system.get(param::registration_lookup) : Time{};
  bool has_umr = system.get(param::strided) == "umr";
  Time umr_block_time = system.get(param::umr_block_time);
  Time core_direct_step = system.get(param::core_direct_step);

  Time send_overhead = system.get(param::send_overhead);
  Time recv_overhead = system.get(param::recv_overhead);
  Time rendezvous_overhead = system.get(param::rendezvous_overhead);
  Bandwidth copy_bandwidth = system.get(param::copy_bandwidth);
  Bandwidth reduce_bandwidth = system.get(param::reduce_bandwidth);
  Time copy_overhead = system.get(param::copy_overhead);
  Bytes cache_size = system.get(param::cache_size);
  Bandwidth uncached_bandwidth = system.get(param::uncached_bandwidth);
  Bandwidth pack_bandwidth = system.get(param::pack_bandwidth);
  Time pack_block_time = system.get(param::pack_block_time);
  Time shared_memory_latency = system.get(param::shared_memory_latency);
  Time shared_memory_overhead = system.get(param::shared_memory_overhead);
  Bandwidth shared_memory_bandwidth = system.get(param::shared_memory_bandwidth);
  Bytes shared_memory_eager_limit = system.get(param::shared_memory_eager_limit);

  Time launch_latency = system.get(param::launch_latency);
  Time queued_launch_latency = system.get(param::queued_launch_latency);
  Bandwidth connection_bandwidth = system.get(param::connection_bandwidth);
  Time memcpy_latency = system.get(param::memcpy_latency);
  Bandwidth pageable_bandwidth = system.get(param::pageable_bandwidth);
  Time gpudirect_latency = system.get(param::gpudirect_latency);
  Time gpu_message_overhead = system.get(param::gpu_message_overhead);
  Time sync_latency = system.get(param::sync_latency);
  // By protocol: Simple, LL and LL128.
  std::array<Time, 3> channel_latencies{sync_latency, system.get(param::ll_sync_latency),
                                        system.get(param::ll128_sync_latency)};
  Bandwidth channel_bandwidth = system.get(param::channel_bandwidth);
  Bandwidth ll_bandwidth = system.get(param::ll_bandwidth);
  Bandwidth ll_remote_bandwidth = system.get(param::ll_remote_bandwidth);
  Time channel_setup = system.get(param::channel_setup);
  Bytes gpu_tail = system.get(param::gpu_tail);
  Time proxy_latency = system.get(param::proxy_latency);
  Time flush_latency = system.get(param::flush_latency);
  Time staging_latency = system.get(param::staging_latency);
  Bytes staging_chunk = system.get(param::staging_chunk);
  Bytes gdrcopy_limit = system.get(param::gdrcopy_limit);
  // Out of a GPU, then into one.
  std::array<Time, 2> gdrcopy_latency{system.get(param::gdrcopy_read_latency),
                                      system.get(param::gdrcopy_write_latency)};
  std::array<Bandwidth, 2> gdrcopy_bandwidth{system.get(param::gdrcopy_read_bandwidth),
                                             system.get(param::gdrcopy_write_bandwidth)};
  Bytes gpu_eager_limit = system.get(param::gpu_eager_limit);
  Bandwidth gpu_memory = system.get(param::gpu_memory_bandwidth);
};

}  // namespace collsim
