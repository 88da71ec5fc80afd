#pragma once

#include <bitset>
#include <limits>

namespace collsim::detail {

// All that selection knows of a machine. Times are in seconds, sizes in bytes.
struct MachineSummary {
  static constexpr double unlimited = std::numeric_limits<double>::infinity();

  struct Line {
    double alpha = 0;
    double beta = 0;
  };
  // One message on an idle machine.
  struct Path {
    double eager_limit = -1;
    Line eager;
    Line rendezvous;
  };

  Path within_node;
  Path between_nodes;
  double node_bandwidth = unlimited;  // all adapters of one node
  int nodes_per_leaf = std::numeric_limits<int>::max();
  double leaf_bandwidth = unlimited;  // out of one leaf's group of nodes
  double leaf_latency = 0;            // added by leaving that group
  double overhead = 0;                // of one rank, to send and to receive an empty message
  double gamma = 0;                   // to reduce one byte
  bool reduction_overlaps_transfer = false;
  bool cyclic = false;
  std::bitset<8> offloads;  // by Offload
};

}  // namespace collsim::detail
