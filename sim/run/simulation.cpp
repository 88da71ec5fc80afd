#include "sim/run/simulation.hpp"

#include "algorithms/core/operations.hpp"
#include "algorithms/core/routing.hpp"
#include "sim/run/parallel_map.hpp"
#include "sim/simgrid/platform.hpp"

namespace collsim {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OverlapTimes, overall_seconds, compute_seconds)
}  // namespace collsim

namespace collsim::sim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NicUsage, queue_pairs, connection_bytes, cache_misses)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ShortcutsTaken, copies, near_symmetry, steady_state, batching,
                                   extrapolated_calls, shortened_runs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Prediction, seconds, messages, payload_bytes, mean_receive_rate,
                                   usage, end, overlap, work, messages_simulated, shortcuts, choice)

namespace {

// The trials ignore cable faults, which no library knows of, and take the default shortcuts, so
// that neither changes the choice.
Prediction fastest_of_shortlist(Point point, ProgressCounter& progress) {
  // A later variant must win by this share, as the shortcuts are no more accurate.
  constexpr double min_gain = 0.005;
  point.machine = &point.machine->without_faults();
  point.solver = Solver::fast;
  point.shortcuts = {};
  Prediction best = run_point(point, {}, progress).value_or(Prediction{});
  for (std::size_t choice = 1; choice < point.shortlist.size(); ++choice) {
    point.variant = point.shortlist[choice];
    // A mean over ranks may be the lowest although the run ends later.
    const Time deadline = point.timing == Timing::mean ? Time::max() : best.end;
    ProgressCounter uncounted;
    const std::optional<Prediction> trial = run_point(point, {.deadline = deadline}, uncounted);
    if (!trial || trial->seconds >= best.seconds * (1 - min_gain)) continue;
    best = *trial;
    best.choice = choice;
  }
  return best;
}

Prediction predict_one(Point point, std::optional<Time> computation, bool is_in_worker,
                       ProgressCounter& progress) {
  constexpr int many_ranks = 512;
  if (is_in_worker && point.job.ranks() >= many_ranks)
    ask_for_huge_pages(std::min(memory_needed(point), Bytes{4} << 30));
  std::size_t choice = 0;
  if (!point.shortlist.empty()) {
    const Prediction trial = fastest_of_shortlist(point, progress);
    if (point.machine == &point.machine->without_faults() && point.solver == Solver::fast &&
        point.shortcuts == Shortcuts{})
      return trial;
    point.choose(choice = trial.choice);
  }
  RunSetup setup{computation};
  if (is_in_worker) {
    // Leaked on purpose, like the run itself: the worker exits after this point.
    static auto* const platform = new Platform(*point.machine);
    setup.platform = platform;
  }
  Prediction prediction = run_point(point, setup, progress).value_or(Prediction{});
  prediction.choice = choice;
  return prediction;
}

void run_points(const std::vector<Point>& points, const std::vector<Time>& computations,
                int workers, const OnPrediction& on_prediction,
                const std::function<void(std::uint64_t)>& on_progress) {
  const auto work = [&](std::size_t index, ProgressCounter& progress) {
    return predict_one(points[index],
                       computations.empty() ? std::nullopt : std::optional(computations[index]),
                       workers != in_process, progress);
  };
  parallel_map<Prediction>({points.size(), workers, work, on_prediction, on_progress});
}

}  // namespace

Bytes memory_needed(const Point& point) {
  constexpr Bytes per_process = Bytes{64} << 20;
  constexpr Bytes per_link = 32;
  const Bytes per_rank = point.solver == Solver::simgrid ? 16384 : 4096;
  const auto ranks = static_cast<Bytes>(point.job.ranks());
  Bytes in_flight = ranks * static_cast<Bytes>(traits_of(point.job.operation).transfers *
                                               point.overlap.in_flight);
  const bool is_all_at_once =
      point.variant.involves([](const Algorithm& algorithm) { return algorithm.all_at_once; });
  if (is_all_at_once) in_flight *= ranks / 4 + 1;
  for (const Settings::Value& value : point.variant.settings.values()) {
    if (value.name == "window" && is_all_at_once)
      in_flight = std::min(in_flight, ranks * static_cast<Bytes>(value.number));
    if (value.name == "channels") in_flight *= static_cast<Bytes>(value.number);
  }
  // All of a rank's messages are posted at once.
  if (traits_of(point.job.operation).routed) {
    const TokenRouting& routing = routing_of(point.job);
    in_flight *=
        (ranks + static_cast<Bytes>(routing.blocks()) * routing.picks_of(0, 0).size()) / 4 + 1;
  }
  // The table of connected pairs peaks at this size while it doubles.
  constexpr Bytes per_pair = 64;
  const Bytes pairs =
      point.job.operation == Operation::alltoall || point.job.operation == Operation::alltoallv
          ? ranks * ranks / 2
          : 0;
  return per_process + per_rank * in_flight + per_pair * pairs + per_link * point.machine->links();
}

Prediction predict_in_process(const Point& point) {
  ProgressCounter progress;
  return predict_one(point, std::nullopt, false, progress);
}

Point with_choice_made(Point point) {
  ProgressCounter progress;
  if (!point.shortlist.empty()) point.choose(fastest_of_shortlist(point, progress).choice);
  return point;
}

void predict(const std::vector<Point>& points, int workers, const OnPrediction& on_prediction,
             const std::function<void(std::uint64_t)>& on_progress) {
  if (points.empty() || !points.front().overlap.computes) {
    run_points(points, {}, workers, on_prediction, on_progress);
    return;
  }
  std::vector<Point> chosen = points;
  std::vector<Prediction> alone;
  std::vector<Time> computations;
  run_points(
      points, {}, workers,
      [&](std::size_t index, const Prediction& prediction) {
        chosen[index].choose(prediction.choice);
        alone.push_back(prediction);
        computations.push_back(from_seconds(prediction.seconds * points[index].overlap.in_flight));
      },
      {});
  run_points(
      chosen, computations, workers,
      [&](std::size_t index, const Prediction& overlapped) {
        Prediction prediction = alone[index];
        prediction.overlap = {overlapped.seconds, prediction.seconds};
        prediction.end = overlapped.end;
        prediction.shortcuts.batching |= overlapped.shortcuts.batching;
        on_prediction(index, prediction);
      },
      on_progress);
}

}  // namespace collsim::sim
