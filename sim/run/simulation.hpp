// From a point to its prediction.
#pragma once

#include <functional>
#include <vector>

#include "sim/point/point.hpp"
#include "sim/run/worker_pool.hpp"

namespace collsim::sim {

using OnPrediction = std::function<void(std::size_t index, const Prediction&)>;

// Simulates each point in a worker process, or else `in_process`. Predictions
// come in order, and the first point that fails throws after those before it. `on_progress` gets
// the messages sent so far. Points that overlap computation, as all or none must, are run twice:
// first without computation, to find how long it should last.
void predict(const std::vector<Point>& points, int jobs, const OnPrediction& on_prediction,
             const std::function<void(std::uint64_t messages)>& on_progress = {});

// The same result for one point, with no computation overlapped. It does not start SimGrid's
// engine, which can run only once in a process, so it refuses Solver::simgrid.
Prediction predict_in_process(const Point& point);

struct RunTrace;
// Like predict_in_process, but records every action and message. Solver::simgrid counts as `fast`.
RunTrace run_traced(Point point);

// A rough upper bound on the memory of one simulation.
Bytes memory_needed(const Point& point);

}  // namespace collsim::sim
