#include "models/system/technology.hpp"

#include <algorithm>

namespace collsim {
namespace {

using Defaults = std::vector<Technology::Default>;

Defaults without_infiniband_offloads(Defaults defaults) {
  for (const std::string_view key :
       {"fabric.sharp.enabled", "fabric.multicast.enabled", "nic.core_direct.enabled"})
    defaults.push_back({key, "false", "Datasheet: an offload of InfiniBand."});
  return defaults;
}

Technology roce_technology() {
  return {.name = "roce",
          .defaults = without_infiniband_offloads({
              {"fabric.routing", "ecmp", "Datasheet: plain Ethernet hashes each queue pair."},
              {"fabric.adaptive_efficiency", "98%", "Measured: NVIDIA's figure for Spectrum-X."},
              {"fabric.switch_latency", "700ns", "Estimate: a switch with shallow buffers."},
              {"nic.header", "82B", "Datasheet: Ethernet with its gap, IPv4, UDP, BTH and ICRC."},
              {"nic.xrc.header", "86B", "Estimate: RC's, and what XRC adds on InfiniBand."},
              {"nic.ud.header", "98B", "Estimate: RC's, and what UD adds on InfiniBand."},
              {"nic.dc.header", "94B", "Estimate: RC's, and what DC adds on InfiniBand."},
          })};
}

Technology efa_technology() {
  return {.name = "efa",
          .has_queue_pairs = false,
          .may_be_lossless = false,
          .min_latency = "7us",
          .defaults = without_infiniband_offloads({
              {"fabric.routing", "adaptive", "Datasheet: SRD sprays a flow over 64 paths."},
              {"fabric.switch_latency", "1us", "Measured: a level more adds 2.2 us on p5en."},
              {"nic.transport", "rdm", "Datasheet: SRD."},
              {"nic.latency", "7.5us", "Measured: what is left of p5en's 9.2 us for 8 B."},
              {"gpu.plugin.message_overhead", "1.5us", "Estimate: tagged messages of libfabric."},
              {"nic.mtu", "8KiB", "Estimate: jumbo frames."},
              {"nic.header", "256B", "Measured: all that p5en's 193.7 Gb/s leaves of 200."},
              {"node.nvlink.pxn", "false", "Measured: NCCL's logged rings on p5 use none."},
              {"library.nccl.network_latency", "35us", "Datasheet: aws-ofi-nccl, from p5en on."},
              {"library.nccl.buffer_size", "8MiB", "Datasheet: aws-ofi-nccl."},
              {"library.nccl.network_chunk", "512KiB", "Datasheet: aws-ofi-nccl."},
              {"library.nccl.nvls_tree_chunk", "512KiB", "Datasheet: aws-ofi-nccl."},
          })};
}

Technology slingshot_technology() {
  return {
      .name = "slingshot",
      .has_queue_pairs = false,
      .may_be_lossless = false,
      .takes_detours = true,
      .defaults = without_infiniband_offloads({
          {"fabric.routing", "adaptive", "Datasheet: switches route by queue depth."},
          {"fabric.switch_latency", "350ns", "Measured: De Sensi and others, SC 2020."},
          {"nic.transport", "rdm", "Datasheet: the cxi provider."},
          {"nic.latency", "900ns", "Estimate: what is left of about 2 us under MPI."},
          {"gpu.plugin.message_overhead", "1.5us", "Estimate: tagged messages of libfabric."},
          {"gpu.plugin.inline_limit", "192B", "Estimate: what the cxi provider injects."},
          {"nic.mtu", "2KiB", "Estimate."},
          {"nic.header", "90B", "Estimate: payload reaches 24 GB/s of 25."},
          {"gpu.plugin.eager_limit", "4KiB", "Measured: a step on two nodes of Alps and Polaris."},
      })};
}

}  // namespace

const Technology& technology_named(std::string_view name) {
  static const std::vector<Technology> all{{.name = "infiniband", .defaults = {}},
                                           roce_technology(),
                                           efa_technology(),
                                           slingshot_technology()};
  return *std::ranges::find(all, name, &Technology::name);
}

}  // namespace collsim
