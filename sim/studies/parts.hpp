// The parts of a cluster that can be at fault, and the keys that show how well each one works.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace collsim::studies {

struct Part {
  std::string_view key;
  std::string_view name;
  // A fit that raises the key's cost by this factor shows a fault. It is 0 if healthy clusters
  // differ too much for that.
  double sick_from = 0;
};

constexpr auto cluster_parts =
    std::to_array<Part>({{"fabric.link.bandwidth", "the cables", 1 / 0.7},
                         {"fabric.switch_latency", "the switches", 3},
                         {"nic.latency", "the adapters"},
                         {"nic.message_rate", "the adapters"},
                         {"node.pcie.efficiency", "PCIe", 1 / 0.6},
                         {"node.nvlink.efficiency", "NVLink", 1 / 0.6},
                         {"node.memory_bandwidth", "the hosts' memory"},
                         {"host.shared_memory.bandwidth", "the hosts' memory"},
                         {"host.reduce_bandwidth", "the hosts' cores"},
                         {"host.send_overhead", "the hosts' cores"},
                         {"node.gpudirect_bandwidth", "GPUDirect"},
                         {"gpu.proxy_latency", "NCCL's proxy threads"},
                         {"gpu.queued_launch_latency", "the launch of kernels"},
                         {"gpu.launch_latency", "the launch of kernels"}});

// Null if the key is no part's.
constexpr const Part* part_with(std::string_view key) {
  const auto* found = std::ranges::find(cluster_parts, key, &Part::key);
  return found == cluster_parts.end() ? nullptr : found;
}

}  // namespace collsim::studies
