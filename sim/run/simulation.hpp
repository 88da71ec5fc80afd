#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "algorithms/core/operations.hpp"
#include "algorithms/core/variant.hpp"
#include "algorithms/libraries/library_traits.hpp"
#include "models/machine/machine.hpp"

namespace collsim::sim {

enum class Solver : std::uint8_t { fast, simgrid, batched };

// One thing to simulate.
struct Point {
  const Machine* machine = nullptr;
  Variant variant;
  Job job;
  bool cyclic = false;
  Timing timing = Timing::slowest;
  Solver solver = Solver::fast;
  Transport transport = Transport::rc;  // not `automatic`
  bool is_cold = false;                 // the first call, with nothing connected or registered
  Bytes stride_block = 0;               // 0 for contiguous data
  Overlap overlap{};

  LibraryTraits library_traits{};
  bool on_bare_verbs = false;
  bool on_first_rank = false;  // only rank 0 is timed
  // Of Timing::queued. If fewer are played than timed, the rest go at the pace of the last half.
  int timed_calls = calls_in(Timing::queued);
  int played_calls = calls_in(Timing::queued);
  bool uses_rail_symmetry = false;  // set by the simulation alone; see RailSymmetry

  [[nodiscard]] int rounds() const { return timing == Timing::queued ? played_calls : 1; }
  [[nodiscard]] int calls() const { return rounds() * overlap.in_flight; }
};

struct Usage {
  // Of the process that has the most.
  std::uint64_t queue_pairs = 0;
  Bytes connection_bytes = 0;
  std::uint64_t cache_misses = 0;  // on all adapters
};

// For one call.
struct Prediction {
  double seconds = 0;
  std::uint64_t messages = 0;
  std::uint64_t payload_bytes = 0;
  double mean_per_second = 0;  // over the timed ranks, of 1 / the time until their last receive
  Usage usage{};
  Time end{};  // of the whole run
  OverlapTimes overlap{};
  double work = 0;  // of the whole run, in messages that meet no other and move in step
};

// A rough upper estimate.
Bytes memory_needed(const Point& point);

// In this process and without SimGrid's engine, which can run only once in each. The result is that
// of `predict`. Not for the stock solver, nor for a point that computes.
Prediction predict_in_process(const Point& point);

struct RunTrace;
// The same run, with all that happens in it. Any point will do, but none computes.
RunTrace run_traced(Point point);

using OnPrediction = std::function<void(std::size_t index, const Prediction&)>;

// Each point runs in a process of its own, up to `jobs` at once. Predictions are handed over in
// order; the first point that fails throws in its turn. `on_progress` gets the messages sent so far
// over all points, several times a second. Points that compute, as all or none do, are run twice:
// first without, to find how long to compute for.
void predict(const std::vector<Point>& points, int jobs, const OnPrediction& on_prediction,
             const std::function<void(std::uint64_t messages)>& on_progress = {});

}  // namespace collsim::sim
