#include "models/machine/idle_keys.hpp"

#include "models/machine/compute_params.hpp"
#include "models/machine/disturbance_params.hpp"
#include "models/node/params.hpp"

namespace collsim {

void name_idle_keys(const System& system, const Node& node, Warnings& warnings) {
  const auto unless = [&](bool matters, const Names& keys, std::string_view cause,
                          std::string_view reason) {
    if (!matters) system.name_idle(keys, cause, reason, warnings);
  };
  const std::string_view gpus = param::gpus.key;
  unless(!node.gpus.empty(),
         {"gpu", "node.nvlink", "node.pcie.root", param::gpudirect.key,
          param::gpudirect_distance.key, param::peer_distance.key, param::ranks_per_gpu.key},
         gpus, "the node has no GPUs");
  const bool has_nvlink = !node.gpu_to_gpu.empty() || !node.gpu_to_switch.empty();
  unless(has_nvlink || !node.gpu_to_socket.empty(),
         {param::nvlink_bandwidth.key, param::nvlink_efficiency.key, param::nvlink_latency.key},
         gpus, "the node has no NVLinks");
  unless(!node.gpu_to_switch.empty(), {param::nvlink_domain.key, "node.nvlink.nvls"}, gpus,
         "the node has no NVSwitch");
  unless(!node.gpu_to_gpu.empty(), {param::nvlink_relay.key}, gpus,
         "no NVLink joins two GPUs directly");
  unless(system.get(param::nvlink_topology) == "pairs", {param::nvlink_pairs.key},
         param::nvlink_topology.key, "node.nvlink.topology is not pairs");
  unless(node.sockets > 1, {"node.socket_link"}, param::sockets.key, "the node has one socket");
  unless(node.adapters.size() > 1, {param::stripes.key}, param::nics.key,
         "the node has one adapter");

  for (const Param<bool>* feature : {&param::sharp, &param::multicast, &param::core_direct,
                                     &param::nvls, &param::has_nvlink_to_socket}) {
    unless(system.get(*feature), {feature->key.substr(0, feature->key.rfind('.'))}, feature->key,
           std::string(feature->key) + " is false");
  }
  unless(system.get(param::gpudirect),
         {param::gpudirect_distance.key, param::root_read_bandwidth.key}, param::gpudirect.key,
         "node.gpudirect is false");
  unless(system.get(param::sharp_streams) > 0,
         {param::sharp_stream_from.key, param::sharp_efficiency.key}, param::sharp_streams.key,
         "fabric.sharp.streams is 0");
  unless(system.get(param::gdrcopy_limit) > 0, {"gpu.gdrcopy"}, param::gdrcopy_limit.key,
         "gpu.gdrcopy.limit is 0");
  unless(system.get(param::cached_contexts) != no_limit, {"nic.context_cache"},
         param::cached_contexts.key, "the context cache has no limit");
  const bool is_pinned = system.get(param::registration) == "pinned";
  unless(is_pinned, {"nic.registration"}, param::registration.key, "nic.registration.mode is odp");
  unless(!is_pinned, {"nic.odp"}, param::registration.key, "nic.registration.mode is pinned");
  unless(system.get(param::strided) == "umr", {"nic.umr"}, param::strided.key,
         "nic.strided is pack");
  unless(system.get(param::noise_duration) > Time{}, {param::noise_period.key},
         param::noise_duration.key, "noise.duration is 0");
  unless(std::ranges::any_of(
             system.get(param::failed),
             [](const std::string& item) { return item.find('@') != std::string::npos; }),
         {param::recovery.key}, param::failed.key, "nothing fails during the run");
}

void name_unused_keys(const System& system, const Uses& uses, Warnings& warnings) {
  const auto unless = [&](bool matters, const Names& keys, std::string_view reason) {
    if (!matters) system.name_idle(keys, System::command_line, reason, warnings);
  };
  const auto runs = [&](std::initializer_list<Transport> any) {
    return std::ranges::find_first_of(uses.transports, any) != uses.transports.end();
  };
  using enum Transport;
  unless(runs({xrc}), {"nic.xrc"}, "the transport is not xrc");
  unless(runs({ud, hybrid}) || uses.multicast, {"nic.ud"}, "the transport is not ud or hybrid");
  unless(runs({dc}), {"nic.dc"}, "the transport is not dc");
  unless(runs({hybrid}), {"nic.hybrid"}, "the transport is not hybrid");
  unless(runs({automatic}), {"nic.auto"}, "the transport is not auto");
  unless(uses.is_cold, {param::queue_pair_setup.key, param::promotion_threshold.key, "nic.odp"},
         "the run is warm; --cold shows the first call");
  unless(uses.is_cold || system.get(param::registration_cache) < largest_size,
         {param::registration_latency.key, param::registration_bandwidth.key, param::umr_setup.key},
         "the run is warm; --cold shows the first call");
  unless(uses.is_queued, {param::queued_launch_latency.key}, "--timing is not queued");
  unless(!uses.is_queued, {param::launch_latency.key},
         "queued calls pay gpu.queued_launch_latency");
  unless(uses.is_strided, {param::strided.key, "nic.umr", "host.pack"},
         "the data is contiguous; --strided changes that");
  unless(uses.gpu_memory,
         {"gpu", "node.nvlink", param::gpudirect.key, param::gpudirect_distance.key,
          param::peer_distance.key},
         "the buffers are in host memory");
  unless(!uses.gpu_memory || (!uses.library.empty() && uses.library != "nccl"),
         {param::stripes.key, param::eager_limit.key, "nic.registration", "nic.odp"},
         "the buffers are in GPU memory");
  unless(uses.fabric,
         {param::gpudirect.key, param::gpudirect_distance.key, param::jitter.key, "background",
          param::failed.key, param::slowed.key},
         stays_off_the_fabric);
  unless(uses.background_ring, {param::background_load.key}, "that traffic needs two nodes");
  unless(uses.is_shuffled || system.get(param::background_load).value > 0,
         {param::background_nodes.key}, "background.load is 0");
  const bool cores_cost =
      system.get(param::send_overhead) + system.get(param::recv_overhead) +
              system.get(param::shared_memory_overhead) + system.get(param::gpu_message_overhead) +
              system.get(param::launch_latency) >
          Time{} ||
      !std::min({system.get(param::copy_bandwidth), system.get(param::reduce_bandwidth),
                 system.get(param::gpu_memory_bandwidth)})
           .unlimited();
  if (!cores_cost && !uses.computes) {
    system.name_idle({param::slow_ranks.key}, {}, "ranks' own work takes no time on this system",
                     warnings);
  }
  unless(uses.computes, {param::host_flops.key, param::gpu_flops.key, param::gpu_tensor_flops.key},
         "only replay computes at that rate");
  unless(uses.sharp, {"fabric.sharp"}, "no algorithm uses SHARP");
  unless(uses.multicast, {"fabric.multicast"}, "no algorithm uses multicast");
  unless(uses.core_direct, {"nic.core_direct"}, "no algorithm uses CORE-Direct");
  unless(uses.nvls, {"node.nvlink.nvls"}, "no algorithm uses NVLS");
  for (const std::string_view group :
       {"library.nccl", "library.openmpi", "library.mpich", "library.mvapich"}) {
    const std::string_view name = group.substr(group.find('.') + 1);
    unless(uses.library == name, {group}, "--library is not " + std::string(name));
  }
  unless(!uses.library.empty() && uses.library != "nccl",
         {"library.mpi", "gpu.memcpy", param::gpudirect_latency.key}, "--library is no MPI");
  unless(uses.library != "openmpi" || uses.forces_algorithm,
         {"library.openmpi.segment", "library.openmpi.fanout", "library.openmpi.requests"},
         "--algorithm forces none");
  unless(uses.library != "nccl" || uses.channels,
         {"library.nccl.protocol", "library.nccl.channels"}, "no algorithm here has channels");
}

}  // namespace collsim
