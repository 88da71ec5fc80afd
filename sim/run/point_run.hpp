// One run of one algorithm, with the shortcuts that apply to it.
#pragma once

#include <optional>

#include "sim/point/point.hpp"
#include "sim/run/worker_pool.hpp"

namespace collsim::sim {

class Platform;
struct RunTrace;

struct RunSetup {
  std::optional<Time> computation{};  // between the start of a call and the wait for it
  // Given only in a worker process, which must exit after the run. Its engine advances the clock.
  Platform* platform = nullptr;
  Time deadline = Time::max();
};

// Ignores the point's shortlist. Returns nothing if the run passes the deadline.
std::optional<Prediction> run_point(const Point& point, const RunSetup& setup,
                                    ProgressCounter& progress);

// Runs in this process, and records every action and message that it simulates. Solver::simgrid
// counts as `fast`.
RunTrace run_traced(Point point);

}  // namespace collsim::sim
