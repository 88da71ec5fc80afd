#include "sim/run/shortened_runs.hpp"

#include <cmath>

#include "sim/run/settling.hpp"

namespace collsim::sim {
namespace {

// The intercept is the part of a run's time that does not grow with its iterations. It could hide
// a slower bottleneck, so it must be a small share of the longest run.
constexpr double max_intercept = 0.1;
// Contention can scatter the times, so that no three lie on a line. Two then suffice, if they are
// long enough to average that scatter, and have hardly any intercept.
constexpr int min_iterations_if_scattered = 128;
constexpr double max_intercept_if_scattered = 0.02;

}  // namespace

std::optional<Prediction> extrapolate(int count, const std::optional<Prediction>& first,
                                      const std::function<Prediction(LoopLimit)>& run) {
  double work = 0;
  std::uint64_t messages_simulated = 0;
  const auto counted = [&](const Prediction& prediction) {
    work += prediction.work;
    messages_simulated += prediction.messages_simulated;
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
    const double intercept_share = std::abs(2 * half.seconds / longest.seconds - 1);
    if (iterations >= min_iterations_if_scattered && intercept_share <= max_intercept_if_scattered)
      return true;
    if (intercept_share > max_intercept) return false;
    if (!quarter) quarter = run_with(iterations / 4);
    return periods_agree(longest.seconds - half.seconds, 2 * (half.seconds - quarter->seconds));
  };
  while (!is_linear()) {
    iterations *= 2;
    if (2 * iterations > count) return std::nullopt;
    quarter = std::exchange(half, longest);
    longest = run_with(iterations);
  }

  const double further_halves = 2.0 * (count - iterations) / iterations;
  const double end = to_seconds(longest.end) + further_halves * to_seconds(longest.end - half.end);
  if (end > to_seconds(time_horizon)) throw_past_horizon();
  const double whole = longest.seconds + further_halves * (longest.seconds - half.seconds);
  longest.mean_receive_rate *= std::exchange(longest.seconds, whole) / whole;
  longest.end = from_seconds(end);
  longest.work = work;
  longest.messages_simulated = messages_simulated;
  longest.shortcuts.shortened_runs = true;
  return longest;
}

}  // namespace collsim::sim
