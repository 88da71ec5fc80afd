#pragma once

#include <array>
#include <bitset>
#include <limits>

#include "algorithms/core/fabric_positions.hpp"

namespace collsim::detail {

// What algorithm selection knows of a machine. Times are in seconds, sizes in bytes.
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
  double leaf_bandwidth = unlimited;   // out of one leaf's group of nodes
  double leaf_latency = 0;             // added by leaving that group
  TorusBox torus;                      // has sides if the job fills a box of a torus
  double hop_latency = 0;              // added by each further switch there
  double cable_bandwidth = unlimited;  // between two of those switches
  double overhead = 0;                 // of one rank, to send and to receive an empty message
  double gamma = 0;                    // to reduce one byte
  double copy = 0;                     // to copy one byte
  bool on_gpu = false;                 // reductions then overlap their transfers
  bool cyclic = false;
  bool uneven = false;  // nodes hold different numbers of ranks
  int ranks_per_node = 1;
  int rails = 1;
  bool in_order = false;  // messages between two ranks are serialised
  struct ProtocolCost {
    double bytes_per_byte = 1;
    double latency_saved = 0;
    // One channel's bandwidth, within a node and between nodes.
    double local_bandwidth = unlimited;
    double remote_bandwidth = unlimited;
  };
  std::array<ProtocolCost, 3> protocols{};  // by Protocol
  // What NCCL's search would see.
  int adapters_in_use = 1;        // on a node
  double adapter_bandwidth = 0;   // of all the ports that it drives as one device
  double nvlink_bandwidth = 0;    // of one GPU, before packet overheads; 0 without NVLink
  int mesh_rings = 0;             // if NVLink joins only some GPU pairs
  int nodes_per_domain = 1;       // in an NVLink domain
  bool adapters_are_near = true;  // no GPU's data crosses a root complex
  bool has_nvlink_to_socket = false;
  bool has_pxn = false;
  std::bitset<8> offloads;  // by Offload
};

}  // namespace collsim::detail
