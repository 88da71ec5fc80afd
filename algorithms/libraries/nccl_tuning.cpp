#include "algorithms/libraries/nccl_tuning.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace collsim::profiles {
namespace {

using Generation = NcclSettings::Generation;
using Triple = std::array<double, 3>;

double floor_log2(std::uint64_t value) { return static_cast<double>(std::bit_width(value)) - 1; }

// In us, by Protocol: Simple, LL, LL128.
struct Latencies {
  Triple base;
  Triple nvlink;
  Triple pcie;
  Triple network;
};
constexpr Latencies tree_latencies{{8.4, 6.8, 14}, {4, 0.6, 1.25}, {4, 1, 1.9}, {14, 5, 8.5}};
constexpr Latencies ring_latencies{{8.4, 6.6, 14}, {3.4, 0.6, 1.9}, {5.7, 1, 2.5}, {14, 2.7, 4}};

// Bandwidth caps in GB/s: in total for LL, and for each channel for the other protocols.
struct Caps {
  double ll;
  double ring_ll128;
  double tree_ll128;
  double tree;
};

Caps caps_for(const NcclSettings& nccl, int nodes) {
  const auto by_nodes = [&](Triple values) {
    return values.at(static_cast<std::size_t>(std::min(nodes, 3) - 1));
  };
  Caps caps{39, 20, 20, by_nodes({26.5, 18.5, 10})};
  if (nccl.generation == Generation::ampere) caps = {87.7, 20, 20, by_nodes({24, 23.6, 17.8})};
  if (nccl.generation >= Generation::hopper)
    caps = {nccl.minor_version <= 18 ? 87.7 : 141, 36.7, by_nodes({36.7, 36.7, 29}),
            by_nodes({38.7, 41.4, 36})};
  if (nccl.generation == Generation::blackwell) {
    caps = {2 * caps.ll, 2 * caps.ring_ll128, 2 * caps.tree_ll128, 2 * caps.tree};
    if (nccl.minor_version >= 29)
      caps = {caps.ll, nccl.minor_version >= 30 ? 40 : by_nodes({34.5, 34.6, 34.5}),
              by_nodes({55.6, 31.67, 20}), by_nodes({70, 42.8, 24})};
  }
  if (nodes > 1) caps.ll = by_nodes(nccl.has_amd_cpu ? Triple{0, 22.5, 19} : Triple{0, 39, 20.4});
  return caps;
}

// By Protocol, in tenths, for 64 B, 128 B... 256 MiB.
double tree_correction(Protocol protocol, std::uint64_t bytes) {
  static constexpr std::array<std::array<int, 23>, 3> tenths{
      {{9, 9, 9, 9, 9, 9, 9, 8, 7, 6, 6, 5, 5, 5, 5, 6, 7, 8, 7, 7, 8, 9, 9},
       {10, 10, 10, 10, 9, 8, 7, 7, 7, 7, 6, 5, 4, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10},
       {10, 10, 10, 10, 10, 9, 8, 8, 8, 7, 6, 6, 6, 6, 6, 6, 8, 9, 9, 9, 9, 10, 10}}};
  const auto doublings = static_cast<std::size_t>(std::bit_width(bytes / 64));
  if (doublings == 0 || doublings > tenths[0].size()) return 1;
  return tenths.at(static_cast<std::size_t>(protocol)).at(doublings - 1) / 10.0;
}

struct Tuning {
  const NcclSettings& nccl;
  const NcclGraph& graph;
  const Job& job;
  Protocol protocol;
  Caps caps = caps_for(nccl, graph.nodes);
  double total = graph.rings * graph.ring_rate;
  double levels = floor_log2(static_cast<std::uint64_t>(graph.nodes));

  [[nodiscard]] double of(const Triple& values) const {
    return values.at(static_cast<std::size_t>(protocol));
  }
  [[nodiscard]] double inside(const Latencies& latencies) const {
    return of(graph.has_nvlink ? latencies.nvlink : latencies.pcie);
  }

  // The adapter's declared latency counts twice under Simple.
  [[nodiscard]] double network(double hop) const {
    return hop + (protocol == Protocol::simple ? 2 : 1) * nccl.network_latency_us;
  }

  [[nodiscard]] NcclEstimate ring() const {
    const bool is_simple = protocol == Protocol::simple;
    const double raw = of({total, std::min(total / 2, caps.ll),
                           std::min(0.92 * total, graph.rings * caps.ring_ll128)});
    const double base = of(ring_latencies.base);
    if (job.operation == Operation::bcast || job.operation == Operation::reduce) {
      const Latencies& row = is_simple && !graph.has_one_ring ? tree_latencies : ring_latencies;
      const double hop = graph.nodes > 1 ? of(row.network) : inside(row);
      return {base + (graph.has_one_ring ? 1 : graph.ranks) * hop, raw};
    }
    const double passes = job.operation == Operation::allreduce ? 2 : 1;
    double near = inside(ring_latencies);
    if (graph.nodes > 1)
      near = std::max(near, (nccl.has_amd_cpu ? 2.0 : 1.0) * (is_simple ? 3 : 1));
    const double far = network(of((graph.gpus == 1 ? tree_latencies : ring_latencies).network));
    double latency = base + passes * ((graph.ranks - graph.nodes) * near + (graph.nodes - 1) * far);
    // Before 2.23 the model counts two more network hops in an allreduce.
    if (passes == 2 && graph.nodes > 1 && nccl.minor_version < 23) latency += 2 * (far - near);
    if (passes == 2 && is_simple && graph.nodes > 1 &&
        static_cast<double>(job.bytes()) >= 64.0 * graph.channels * graph.ranks)
      latency *= nccl.generation == Generation::volta ? 1.9 : 1.4;
    return {latency, raw * graph.ranks / (passes * std::max(graph.ranks - 1, 1))};
  }

  [[nodiscard]] NcclEstimate tree() const {
    // On two nodes NCCL uses the intra-node rate, which its search raises to twice the adapters'.
    const bool counts_nvlink = graph.nodes == 2 && graph.gpus > 1 && graph.has_nvlink &&
                               nccl.generation >= Generation::hopper;
    const double found = counts_nvlink ? std::min(2 * total, graph.nvlink_total) : total;
    const double simple = std::min(0.92 * found, graph.rings * caps.tree);
    const double raw = of({simple, std::min(simple / 3.8, caps.ll),
                           std::min(simple * (graph.nodes == 1 ? 7.0 / 9 : 120.0 / 128),
                                    graph.rings * caps.tree_ll128)});
    const bool is_old_simple = protocol == Protocol::simple && nccl.minor_version < 23;
    const bool has_long_hops = is_old_simple && nccl.minor_version > 18;
    const double near = has_long_hops ? 28 : inside(tree_latencies);
    const double far = network(has_long_hops ? 28 : of(tree_latencies.network));
    return {(is_old_simple ? 0 : of(tree_latencies.base)) +
                2 * ((graph.gpus - 1) * near + levels * far),
            raw / 2 * (graph.has_plain_tree ? 0.85 : 1) * tree_correction(protocol, job.bytes())};
  }

  [[nodiscard]] double nvls_latency(bool is_tree) const {
    const double near = nccl.minor_version < 23 ? 23 : 25;
    if (is_tree) return near + 2 * levels * network(nccl.minor_version >= 29 ? 20.9 : 14);
    return near + (graph.nodes > 1 ? network(18) : 0);
  }
  [[nodiscard]] double nvls_efficiency() const {
    return (nccl.generation == Generation::blackwell ? 0.74 : 0.85) * (graph.heads - 1) /
           graph.heads;
  }

  [[nodiscard]] double nvls_bandwidth_of_blocks() const {
    double inner = graph.head_rate_inside;
    if (nccl.minor_version < 27) return graph.heads * inner;
    inner *= (graph.gpus - 1.0) / graph.gpus * (nccl.minor_version >= 29 ? nvls_efficiency() : 1);
    return graph.heads * std::min(inner, 0.9 * graph.head_rate_between);
  }

  [[nodiscard]] double nvls_bandwidth(bool is_tree) const {
    if (job.operation != Operation::allreduce) return nvls_bandwidth_of_blocks();
    double inner = graph.head_rate_inside;
    double outer = graph.head_rate_between;
    if (nccl.minor_version < 29) {
      if (is_tree && graph.nodes > 2) outer /= 2;
      return graph.heads * std::min(inner, outer) * 5 / 6;
    }
    inner *= 2 * nvls_efficiency();
    if (graph.nodes == 1) outer = inner;
    if (is_tree) {
      const Triple limits = nccl.generation == Generation::blackwell
                                ? Triple{0, 96, nccl.minor_version >= 30 ? 80 : 43.8}
                                : Triple{0, 57.7, 45.5};
      outer = graph.nodes == 2 ? std::min(2 * outer, limits[1]) : std::min(outer, limits[2]);
    }
    return graph.heads * std::min(inner, outer) * graph.ranks / (2 * (graph.ranks - 1));
  }

  [[nodiscard]] NcclEstimate collnet_direct() const {
    const double others = graph.gpus - 1;
    const double raw = total / ((1 + static_cast<double>(graph.gpus) / graph.rings) / 2);
    return {2 * (std::min(1.0, others) * 3.7 + 0.4 * others) + network(31),
            raw / 2 * (nccl.generation >= Generation::hopper ? 0.85 : 1)};
  }
};

}  // namespace

NcclEstimate nccl_estimate(const NcclSettings& nccl, const NcclGraph& graph, const Job& job,
                           NcclAlgorithm algorithm, Protocol protocol) {
  const Tuning tuning{nccl, graph, job, protocol};
  switch (algorithm) {
    case NcclAlgorithm::tree:
      return tuning.tree();
    case NcclAlgorithm::ring:
      return tuning.ring();
    case NcclAlgorithm::collnet_direct:
      return tuning.collnet_direct();
    case NcclAlgorithm::collnet_chain:
      return {2 * (graph.gpus - 1) * 2.8 + tuning.network(30), tuning.total / 2};
    case NcclAlgorithm::pat:
      return {8 + tuning.network(14) * tuning.levels / 3.5 + 2.8 * graph.ranks,
              0.75 * tuning.total};
    default:
      return {tuning.nvls_latency(algorithm == NcclAlgorithm::nvls_tree),
              tuning.nvls_bandwidth(algorithm == NcclAlgorithm::nvls_tree)};
  }
}

}  // namespace collsim::profiles
