#include "sim/run/shortened_runs.hpp"

#include <cmath>

#include "sim/run/settling.hpp"

namespace collsim::sim {
namespace {

// The intercept is the part of a run's time that does not grow with its iterations. It could hide
// a slower bottleneck, and so it bounds the error of the slope. Two runs suffice if it is at most
// the first of these shares. Up to the second, a third run must lie on the same line.
constexpr double negligible_intercept = 0.01;
constexpr double max_intercept = 0.1;

}  // namespace

std::optional<Prediction> extrapolate(int count, const std::optional<Prediction>& first,
                                      const std::function<Prediction(LoopLimit)>& run) {
  double work = 0;
  std::uint64_t messages_simulated = 0;
  const auto counted = [&](const Prediction& prediction) {
    work += prediction.work;
    messages_simulated += prediction.messages_simulated;
    if (getenv("XD"))
      fprintf(stderr, "run %g us %lu\n", prediction.seconds * 1e6,
              prediction.messages_simulated);  // DBG
    return prediction;
  };
  const auto run_with = [&](int iterations) {
    return counted(run({iterations, first_loop_limit.min_count, true}));
  };
  int iterations = first_loop_limit.iterations;
  Prediction longest = first ? counted(*first) : run_with(iterations);
  Prediction half = run_with(iterations / 2);
  std::optional<Prediction> quarter;
  const auto is_linear = [&] {
    const double intercept = std::abs(2 * half.seconds / longest.seconds - 1);
    if (intercept <= negligible_intercept) return true;
    if (intercept > max_intercept) return false;
    if (!quarter) quarter = run_with(iterations / 4);
    return periods_agree(longest.seconds - half.seconds, 2 * (half.seconds - quarter->seconds));
  };
  while (!is_linear()) {
    iterations *= 2;
    if (3 * iterations > count) return std::nullopt;
    quarter = std::exchange(half, longest);
    longest = run_with(iterations);
  }

  const double further_halves = 2.0 * (count - iterations) / iterations;
  const double end = to_seconds(longest.end) + further_halves * to_seconds(longest.end - half.end);
  if (end > to_seconds(time_horizon)) throw_past_horizon();
  longest.seconds += further_halves * (longest.seconds - half.seconds);
  longest.end = from_seconds(end);
  longest.work = work;
  longest.messages_simulated = messages_simulated;
  longest.shortcuts.shortened_runs = true;
  return longest;
}

}  // namespace collsim::sim
