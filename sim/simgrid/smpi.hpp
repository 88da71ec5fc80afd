#pragma once

#include "sim/point/simgrid_platform.hpp"

namespace collsim::sim {

// SMPI completes a send at once if it has fewer bytes than this. It has one threshold for all
// routes.
inline Bytes smpi_eager_threshold(const Machine& machine) {
  const Bytes limit = machine.costs().eager_limit(
      machine.shape().nodes > 1 ? PeerLocality::other_node : PeerLocality::same_node, false);
  return limit == 0 ? 0 : std::min<Bytes>(limit + 1, INT32_MAX);
}

// Makes SMPI take each message's overheads and its latency and bandwidth factors from the machine's
// costs. Must be called in a running simulation of that platform, before its first message.
void install_smpi_costs(const Machine& machine, const SimGridPlatform& platform);

// The id of the calling rank's actor, and the simulated time.
long smpi_actor();
Time smpi_now();
// Lets simulated time pass for the calling rank.
void smpi_pause(Time duration);

}  // namespace collsim::sim
