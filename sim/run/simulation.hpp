// From a point to its prediction.
#pragma once

#include <functional>
#include <vector>

#include "sim/run/point_run.hpp"

namespace collsim::sim {

using OnPrediction = std::function<void(std::size_t index, const Prediction&)>;

// Simulates each point in a worker process, or in this process if `workers` is `in_process`.
// Predictions come in order, and a failed point throws once all earlier points are reported.
// `on_progress` gets the number of messages sent so far. Either all points overlap computation or
// none does. Those that do are run twice: first without computation, to find how long the
// computation should last.
void predict(const std::vector<Point>& points, int workers, const OnPrediction& on_prediction,
             const std::function<void(std::uint64_t messages)>& on_progress = {});

// Like `predict`, for one point with no overlapped computation. It refuses Solver::simgrid, because
// it does not start SimGrid's engine, which can run only once in a process.
Prediction predict_in_process(const Point& point);

// Simulates the point's shortlist in this process, and returns the point with the fastest variant.
Point with_choice_made(Point point);

// A rough upper bound on the memory of one simulation.
Bytes memory_needed(const Point& point);

}  // namespace collsim::sim
