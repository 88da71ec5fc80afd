#pragma once

#include <memory>

#include "algorithms/drivers/stage.hpp"
#include "sim/simulation.hpp"
#include "sim/workers.hpp"

namespace collsim::sim {

// Plays workloads on a point's machine, once in a process. The point gives the layout, the memory
// and the habits of point-to-point messages; it computes if any workload needs calls. A send of at
// most `eager_limit` bytes never waits for its receive, unless that is 0.
std::unique_ptr<drivers::Stage> make_machine_stage(const Point& point, Bytes eager_limit,
                                                   Progress& progress);

}  // namespace collsim::sim
