#pragma once

#include "algorithms/drivers/replay_backend.hpp"
#include "sim/run/folding.hpp"

namespace collsim::sim {

struct SimReplaySetup {
  Bytes eager_limit = 0;
  bool uses_simgrid = false;                  // a process can make only one such back end
  std::vector<double>* link_bytes = nullptr;  // if set, receives the bytes that each link carries
  std::optional<Folding> folding{};
};

// Replays workloads on a point's machine. The point gives the layout, and the memory and library
// traits of point-to-point messages. A folded run may throw ShortcutFailed.
std::unique_ptr<drivers::ReplayBackend> make_sim_replay(Point point, SimReplaySetup setup);

}  // namespace collsim::sim
