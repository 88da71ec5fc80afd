#pragma once

#include <memory>

#include "algorithms/drivers/replay_backend.hpp"
#include "sim/run/simulation.hpp"

namespace collsim::sim {

// Plays workloads on a point's machine, once in a process. The point gives the layout, the memory
// and the habits of point-to-point messages; it computes if any workload needs calls.
std::unique_ptr<drivers::ReplayBackend> make_sim_replay(const Point& point, Bytes eager_limit,
                                                        std::vector<double>* link_bytes = nullptr);

}  // namespace collsim::sim
