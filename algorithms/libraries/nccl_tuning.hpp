// NCCL's tuning model. Its constants steer the choice, and are not measurements.
#pragma once

#include "algorithms/libraries/nccl_graph.hpp"

namespace collsim::profiles {

struct NcclEstimate {
  double latency_us = 0;
  double bandwidth = 0;  // GB/s

  [[nodiscard]] double microseconds(std::uint64_t bytes) const {
    return latency_us + static_cast<double>(bytes) / (1000 * bandwidth);
  }
};

NcclEstimate nccl_estimate(const NcclSettings& nccl, const NcclGraph& graph, const Job& job,
                           NcclAlgorithm algorithm, Protocol protocol);

struct SymmetricKernel {
  Protocol protocol = Protocol::simple;
  bool multicasts = false;
  int blocks = 1;
};

// The kernel for symmetric buffers, which has a model of its own.
SymmetricKernel nccl_symmetric_kernel(const NcclSettings& nccl, const NcclGraph& graph,
                                      const Job& job);

}  // namespace collsim::profiles
