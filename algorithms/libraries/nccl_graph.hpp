// What NCCL's graph search would find for a job. An NVLink domain counts as one node.
#pragma once

#include "algorithms/core/machine_summary.hpp"
#include "algorithms/libraries/nccl_settings.hpp"

namespace collsim::profiles {

// Rates are in GB/s, as NCCL counts them.
struct NcclGraph {
  NcclGraph(const NcclSettings& nccl, const Job& job, const detail::MachineSummary& machine);

  int ranks;
  int nodes;
  int gpus;      // of a node
  int adapters;  // in use on a node
  bool has_nvlink;
  bool has_nvls;
  bool has_one_ring;        // all channels follow the same ring
  bool has_plain_tree;      // one GPU carries all of a node's tree edges
  double nvlink_total = 0;  // of one GPU

  int rings = 1;
  double ring_rate = 0;
  int heads = 1;  // of NVLS
  double head_rate_inside = 0;
  double head_rate_between = 0;

  int channels = 0;
  int nvls_channels = 0;
  int channels_per_peer = 0;  // of sends and receives
};

}  // namespace collsim::profiles
