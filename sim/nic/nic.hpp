#pragma once

#include "sim/nic/connections.hpp"
#include "sim/nic/dc_initiators.hpp"
#include "sim/nic/registration_cache.hpp"

namespace collsim::sim {

// All that the adapters remember from one call to the next.
struct Adapters {
  Adapters(const RankMap& rank_map, Processors& processors)
      : connections(rank_map, processors), initiators(rank_map), registrations(rank_map) {}

  Connections connections;
  DcInitiators initiators;
  RegistrationCache registrations;
};

// From one adapter to another and back.
inline Time rtt_over(const Route& route, const Costs& costs) {
  return 2 * (route.fabric_latency + costs.params().nic_latency());
}

// Leaves the adapters as an earlier call would have. Where that can matter, it runs the algorithm
// once with no clock, which takes a fraction of the time of simulating it.
void warm_up(const RankMap& rank_map, Adapters& adapters);

}  // namespace collsim::sim
