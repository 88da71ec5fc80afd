#pragma once

#include "sim/connections.hpp"
#include "sim/initiators.hpp"
#include "sim/registrations.hpp"

namespace collsim::sim {

// All that the adapters remember from one call to the next.
struct Adapters {
  Adapters(const Seating& seating, Processors& processors)
      : connections(seating, processors), initiators(seating), registrations(seating) {}

  Connections connections;
  Initiators initiators;
  Registrations registrations;
};

// From one adapter to another and back.
inline Time echo_over(const Route& route, const Costs& costs) {
  return 2 * (route.fabric_latency + costs.figures().nic_latency());
}

// Leaves the adapters as an earlier call would have. Where that can matter, it runs the algorithm
// once with no clock, which takes a fraction of the time of simulating it.
void warm_up(const Seating& seating, Adapters& adapters);

}  // namespace collsim::sim
