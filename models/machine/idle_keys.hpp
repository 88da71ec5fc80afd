#pragma once

#include "models/machine/costs.hpp"
#include "models/node/node.hpp"

namespace collsim {

// Each warns of keys that the user set, and that can change nothing.
// Whatever the job.
void name_idle_keys(const System& system, const Node& node, Warnings& warnings);

constexpr std::string_view stays_off_the_fabric = "the job fits in one node or NVLink domain";

// What any point of a request uses.
struct Uses {
  std::vector<Transport> transports;  // as asked for, and as settled
  bool is_cold = false;
  bool is_queued = false;
  bool is_strided = false;
  bool is_shuffled = false;
  bool gpu_memory = false;
  bool fabric = false;
  bool background_ring = false;  // it has two nodes or more
  bool computes = false;
  bool sharp = false;
  bool multicast = false;
  bool core_direct = false;
  bool nvls = false;
  std::string_view library;
  bool forces_algorithm = false;
  bool channels = false;
};
// For this request. A system file serves many, so only keys from --set are named.
void name_unused_keys(const System& system, const Uses& uses, Warnings& warnings);

}  // namespace collsim
