// NCCL's tuning model. Its constants steer the choice, and are not measurements.
#pragma once

#include "algorithms/libraries/library.hpp"

namespace collsim::profiles {

// In NCCL's order.
enum class NcclAlgorithm : std::uint8_t {
  tree,
  ring,
  collnet_direct,
  collnet_chain,
  nvls,
  nvls_tree,
  pat
};

// The job as NCCL's search would find it, where an NVLink domain is one node.
struct NcclGraph {
  NcclGraph(const Library::Nccl& nccl, const Job& job, const detail::MachineSummary& machine);

  int ranks;
  int nodes;
  int gpus;  // of a node
  bool has_nvlink;
  int rings = 1;              // each ring becomes two channels
  double bandwidth = 0;       // of one ring, in GB/s
  double nvls_bandwidth = 0;  // of one GPU's share
  bool has_one_ring;          // all channels follow the same ring
};

struct NcclEstimate {
  double latency_us = 0;
  double bandwidth = 0;  // GB/s

  [[nodiscard]] double microseconds(std::uint64_t bytes) const {
    return latency_us + static_cast<double>(bytes) / (1000 * bandwidth);
  }
};

NcclEstimate nccl_estimate(const Library::Nccl& nccl, const NcclGraph& graph, const Job& job,
                           NcclAlgorithm algorithm, Protocol protocol);

}  // namespace collsim::profiles
