#include "algorithms/libraries/nccl_graph.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "algorithms/patterns/nvls_channels.hpp"

namespace collsim::profiles {
namespace {

using Speeds = std::vector<double>;
using enum NcclSettings::Generation;

constexpr int max_rings = 32;
constexpr double fastest = 1e6;  // for a link with no limit

// The search tries only these rates for a ring.
Speeds speeds_for(NcclSettings::Generation generation, int nodes) {
  if (nodes == 1) {
    if (generation == blackwell) return {90, 80, 70, 60, 50, 40, 30, 24, 20, 19, 18};
    if (generation == hopper) return {60, 50, 40, 30, 24, 20, 15, 12, 11, 6, 3};
    return {40, 30, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3};
  }
  if (generation == blackwell) return {96, 48, 45.1, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3};
  if (generation == hopper) return {48, 45, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3};
  return {48, 30, 28, 24, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3};
}

double highest_up_to(const Speeds& speeds, double limit) {
  const auto found = std::ranges::find_if(speeds, [&](double speed) { return speed <= limit; });
  return found == speeds.end() ? limit : *found;
}

// The rate of one NVLink on paper, and as the search counts it.
struct NvlinkRates {
  double nominal = 25;
  double counted = 20;
};

NvlinkRates nvlink_rates(NcclSettings::Generation generation) {
  if (generation == blackwell) return {50, 40.1};
  return {.counted = generation == hopper ? 20.6 : 20};
}

// Finds the rings with the most bandwidth in all, within a GPU's NVLinks and each adapter's rate.
void search_rings(const Speeds& speeds, double inside, double adapter, NcclGraph& graph) {
  graph.ring_rate = highest_up_to(speeds, std::min(inside, adapter));
  for (const double speed : speeds) {
    // The search gives up once it has halved the rate of its best rings.
    if (speed < 0.49 * graph.ring_rate) break;
    const double rings = std::min({std::floor(inside / speed),
                                   graph.adapters * std::floor(adapter / speed), 1.0 * max_rings});
    if (rings * speed <= graph.rings * graph.ring_rate) continue;
    graph.rings = static_cast<int>(rings);
    graph.ring_rate = speed;
  }
}

// A fast ring is split in two, as one channel could not fill it.
void split_fast_rings(NcclSettings::Generation generation, NcclGraph& graph) {
  if (graph.ring_rate < 25 || (generation >= hopper && graph.ring_rate < 50 && graph.rings > 4))
    return;
  const int rings = std::min(2 * graph.rings, max_rings);
  graph.ring_rate *= static_cast<double>(std::exchange(graph.rings, rings)) / rings;
}

void count_channels(const NcclSettings& nccl, NcclGraph& graph) {
  int channels = 2 * graph.rings;
  if (nccl.generation >= hopper && graph.nodes > 1 && graph.ring_rate > 45 && channels < 16)
    channels *= 2;
  const int of_blackwell = graph.nodes > 1 ? 32 : 24;
  graph.nvls_channels = nccl.ctas.apply(nccl.generation == blackwell ? of_blackwell : 16);
  graph.channels = nccl.ctas.apply(
      nccl.channels.apply(std::max(channels, graph.has_nvls ? graph.nvls_channels : 1)));
}

// The least that any peer allows.
int count_channels_per_peer(const NcclSettings& nccl, const NcclGraph& graph,
                            const detail::MachineSummary& machine) {
  const auto all = static_cast<int>(std::bit_ceil(static_cast<unsigned>(graph.channels)));
  int allowed = 2;
  if (graph.nodes > 1) {
    if (graph.ranks > 2 * all && !machine.has_nvlink_to_socket) allowed = 1;
  } else if (graph.has_nvlink) {
    const int peers = machine.mesh_rings > 0 ? std::max(graph.gpus - 1, 1) : 1;
    const double links = graph.nvlink_total / nvlink_rates(nccl.generation).counted / peers;
    allowed = 2 * static_cast<int>(std::clamp(std::round(links), 1.0, 1.0 * max_channels));
  }
  return std::min(static_cast<int>(std::bit_ceil(static_cast<unsigned>(allowed))), all);
}

}  // namespace

NcclGraph::NcclGraph(const NcclSettings& nccl, const Job& job,
                     const detail::MachineSummary& machine)
    : ranks(job.ranks()),
      nodes((job.nodes + machine.nodes_per_domain - 1) / machine.nodes_per_domain),
      gpus((ranks + nodes - 1) / nodes),
      adapters(std::min(machine.adapters_in_use * machine.nodes_per_domain, gpus)),
      has_nvlink(machine.nvlink_bandwidth > 0),
      has_nvls(job.offloads.test(static_cast<std::size_t>(Offload::nvls)) &&
               nccl.generation >= hopper &&
               job.min_ranks_per_node() * machine.nodes_per_domain > 2),
      has_one_ring(nodes == 1 && machine.mesh_rings == 0),
      has_plain_tree(nodes > 1 && (gpus == 1 || (nccl.generation >= hopper && adapters == gpus))),
      heads(std::min(nodes == 1 ? gpus : adapters, max_nvls_heads)) {
  const NvlinkRates link = nvlink_rates(nccl.generation);
  nvlink_total = std::min(1e-9 * machine.nvlink_bandwidth / link.nominal * link.counted, fastest);
  const Speeds speeds = speeds_for(nccl.generation, nodes);
  const double adapter = nodes > 1 ? std::min(1e-9 * machine.adapter_bandwidth, fastest) : fastest;
  if (nodes == 1 && machine.mesh_rings > 0) {
    rings = std::min(machine.mesh_rings, max_rings);
    ring_rate = nvlink_total / rings;
  } else if (nodes == 1 && !has_nvlink) {
    ring_rate = std::min(1e-9 / machine.within_node.rendezvous.beta, fastest);
  } else {
    // Without PXN a ring enters and leaves a node by PCIe, so it spares one NVLink hop in `gpus`.
    const double spared = nodes > 1 && !machine.has_pxn && adapters == gpus ? 1 : 0;
    search_rings(speeds, has_nvlink && gpus > 1 ? nvlink_total * gpus / (gpus - spared) : fastest,
                 adapter, *this);
    has_one_ring |= adapters == 1;
    split_fast_rings(nccl.generation, *this);
  }
  head_rate_inside = highest_up_to(speeds, std::min(nvlink_total / (heads + 1), adapter));
  head_rate_between = nodes == 1 ? head_rate_inside
                                 : highest_up_to(speeds, std::min(2 * head_rate_inside, adapter));
  count_channels(nccl, *this);
  channels_per_peer = count_channels_per_peer(nccl, *this, machine);
}

}  // namespace collsim::profiles
