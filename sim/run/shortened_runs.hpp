// Predicts a run whose long loops never settle, from runs in which those loops are cut short.
//
// In a deep pipeline, some ranks run ahead of others for hundreds of iterations, so no rank's own
// pace is steady. Yet the bottleneck is busy throughout, and so the time of the whole run is linear
// in the number of iterations.
#pragma once

#include <functional>
#include <optional>

#include "sim/point/point.hpp"

namespace collsim::sim {

// Cuts each loop of at least `min_count` iterations to `iterations`. The default cuts none.
struct LoopLimit {
  int iterations = 0;
  int min_count = INT32_MAX;
  // If false, the run first tries for a steady state, and ignores the limit if it is quick anyway.
  bool always_shortens = false;
};
constexpr LoopLimit first_loop_limit{64, 192};

// The prediction for loops of `count` iterations. `first` is the prediction under
// `first_loop_limit`, if known. Returns nothing if the time does not become linear well before that
// count.
std::optional<Prediction> extrapolate(int count, const std::optional<Prediction>& first,
                                      const std::function<Prediction(LoopLimit)>& run);

}  // namespace collsim::sim
