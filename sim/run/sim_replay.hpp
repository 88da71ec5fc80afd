#pragma once

#include "algorithms/drivers/replay_backend.hpp"
#include "sim/point/point.hpp"

namespace collsim::sim {

// Replays workloads on a point's machine. The point gives the layout, and the memory and library
// traits of point-to-point messages. With `uses_simgrid`, a process can make only one such back
// end. If `link_bytes` is set, it receives the bytes that each link carries.
std::unique_ptr<drivers::ReplayBackend> make_sim_replay(const Point& point, Bytes eager_limit,
                                                        bool uses_simgrid,
                                                        std::vector<double>* link_bytes);

}  // namespace collsim::sim
