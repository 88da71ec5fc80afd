#include "sim/run/simulation.hpp"

#include "algorithms/core/operations.hpp"
#include "algorithms/patterns/window.hpp"
#include "sim/run/benchmark_timer.hpp"
#include "sim/run/parallel_map.hpp"
#include "sim/run/simulator.hpp"
#include "sim/run/untimed_runs.hpp"

namespace collsim {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OverlapTimes, overall_seconds, compute_seconds)
}  // namespace collsim

namespace collsim::sim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NicUsage, queue_pairs, connection_bytes, cache_misses)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Prediction, seconds, messages, payload_bytes, mean_receive_rate,
                                   usage, end, overlap, work)

namespace {

// MPI reduces GPU buffers on the host, so the algorithm then runs on host memory.
Point with_working_memory(Point point) {
  if (point.library_traits.through_host) point.job.memory = Memory::host;
  return point;
}

// Runs one point as a benchmark would: every rank makes the timed calls.
class Simulation {
 public:
  Simulation(const Point& point, std::optional<Time> computation, Platform* platform)
      : point_(with_working_memory(point)),
        computation_(computation),
        simulator_(point_, platform) {}

  Prediction run(ProgressCounter& progress) {
    detail::Runtime& runtime = transport_.runtime();
    for (int rank = 0; rank < point_.job.ranks(); ++rank) {
      if (simulator_.rank_map().is_simulated(WorldRank{rank}))
        runtime.spawn(WorldRank{rank}, run_rank(runtime.world(WorldRank{rank})));
    }
    try {
      if (!point_.is_cold) warm_up(simulator_.rank_map(), simulator_.nic());
      simulator_.run([&] {
        progress.store(runtime.traffic().messages * ranks_represented(), std::memory_order_relaxed);
      });
      transport_.require_finished();
    } catch (const InputError&) {
      throw;
    } catch (const RailSymmetry::Violated&) {
      throw;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& fault) {
      throw report_fault(point_.variant, point_.job, simulator_.rank_map().layout(), fault);
    }
    return prediction();
  }

  RunTrace run_traced() {
    transport_.set_tracer(tracer_.emplace(*point_.machine, simulator_.queue()));
    ProgressCounter progress;
    tracer_->trace().end = run(progress).end;
    tracer_->trace().cache_misses = simulator_.nic().usage().cache_misses;
    return tracer_->finish();
  }

 private:
  std::uint64_t ranks_represented() {
    return static_cast<std::uint64_t>(simulator_.rank_map().ranks_represented());
  }

  void record_if_slowest(int rank) {
    if (!tracer_ || !is_timed(point_.job, rank)) return;
    const RunTrace::RankSpan span{tracer_->action_tracer().waker_of(transport_.runtime().running()),
                                  timer_.start_of(rank), simulator_.now()};
    RunTrace::RankSpan& slowest = tracer_->trace().slowest;
    if (span.end - span.start > slowest.end - slowest.start) slowest = span;
  }

  Task run_rank(Comm world) {
    if (const Time start = timer_.start_of(world.rank()); start > Time{})
      co_await driver_.sleep_until(start);
    Time halfway{};
    for (int call = 0; call < point_.rounds(); ++call) {
      if (call == point_.rounds() / 2) halfway = simulator_.now();
      if (point_.overlap.in_flight > 1 || computation_) {
        co_await start_and_wait(world);
        continue;
      }
      co_await driver_.begin_call();
      co_await driver_.make_working_copy();
      co_await start_call(detail::Runtime::for_next_call(world));
      co_await driver_.finish_call();
    }
    record_if_slowest(world.rank());
    timer_.stop(world.rank(),
                {halfway, transport_.last_receipt(WorldRank{world.rank()}), simulator_.now()});
  }

  Task start_and_wait(Comm world) {
    const Overlap& overlap = point_.overlap;
    transport_.progress().set_progress(!computation_ || overlap.progress != ProgressMode::calls);
    collsim::Batch calls;
    for (int call = 0; call < overlap.in_flight; ++call) {
      co_await driver_.begin_call();
      calls.post(world.fork(std::bind_front(&Simulation::start_call, this)));
    }
    for (int slice = 0; computation_ && slice <= overlap.tests; ++slice) {
      const Time duration = *computation_ / (overlap.tests + 1);
      if (slice > 0) transport_.progress().progress();
      if (overlap.progress == ProgressMode::thread) {
        co_await driver_.sleep_until(simulator_.now() + duration);
      } else {
        co_await driver_.compute_between_calls(duration);
      }
    }
    transport_.progress().set_progress(true);
    co_await calls.drain();
    for (int call = 0; call < overlap.in_flight; ++call) co_await driver_.finish_call();
  }

  // Separate from `run_rank`, so that the call's arguments do not enlarge every rank's coroutine
  // frame.
  [[nodiscard]] Task start_call(const Comm& comm) const {
    return point_.variant.algorithm->run(
        point_.overlap.progress == ProgressMode::adapter ? comm.on_adapter() : comm,
        call_for(point_.job, comm.rank(), point_.variant.settings));
  }

  Prediction prediction() {
    const detail::Traffic traffic = transport_.runtime().traffic().times(ranks_represented());
    const auto calls = static_cast<std::uint64_t>(point_.calls());
    const int transfers = point_.calls() * traits_of(point_.job.operation).transfers;
    NicUsage usage = simulator_.nic().usage();
    usage.cache_misses = (usage.cache_misses * ranks_represented() + calls - 1) / calls;
    return {timer_.seconds() / transfers,
            traffic.messages / calls,
            traffic.payload_bytes / calls,
            timer_.mean_receive_rate() * transfers,
            usage,
            timer_.end(),
            {},
            simulator_.work()};
  }

  Point point_;
  std::optional<Time> computation_;
  Simulator simulator_;
  SimTransport& transport_ = simulator_.transport();
  RankDriver& driver_ = simulator_.driver();
  BenchmarkTimer timer_{point_};
  std::optional<MessageTracer> tracer_;
};

std::optional<Prediction> predict_one_rail(Point point, ProgressCounter& progress) {
  if (!RailSymmetry::may_hold(point)) return std::nullopt;
  point.uses_rail_symmetry = true;
  try {
    return std::make_unique<Simulation>(point, std::nullopt, nullptr)->run(progress);
  } catch (const RailSymmetry::Violated&) {
    return std::nullopt;
  }
}

Prediction predict_one(const Point& point, std::optional<Time> computation, bool is_in_worker,
                       ProgressCounter& progress) {
  constexpr int many_ranks = 512;
  if (is_in_worker && point.job.ranks() >= many_ranks)
    ask_for_huge_pages(std::min(memory_needed(point), Bytes{4} << 30));
  if (const auto prediction = predict_one_rail(point, progress)) return *prediction;
  if (!is_in_worker)
    return std::make_unique<Simulation>(point, computation, nullptr)->run(progress);
  // Leaked on purpose: the worker exits after this point, which is far faster than the destructors.
  static auto* const simulation = new Simulation(point, computation, new Platform(*point.machine));
  return simulation->run(progress);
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

RunTrace run_traced(Point point) {
  if (point.solver == Solver::simgrid) point.solver = Solver::fast;
  return std::make_unique<Simulation>(point, std::nullopt, nullptr)->run_traced();
}

void predict(const std::vector<Point>& points, int workers, const OnPrediction& on_prediction,
             const std::function<void(std::uint64_t)>& on_progress) {
  if (points.empty() || !points.front().overlap.computes) {
    run_points(points, {}, workers, on_prediction, on_progress);
    return;
  }
  std::vector<Prediction> alone;
  std::vector<Time> computations;
  run_points(
      points, {}, workers,
      [&](std::size_t index, const Prediction& prediction) {
        alone.push_back(prediction);
        computations.push_back(from_seconds(prediction.seconds * points[index].overlap.in_flight));
      },
      {});
  run_points(
      points, computations, workers,
      [&](std::size_t index, const Prediction& overlapped) {
        Prediction prediction = alone[index];
        prediction.overlap = {overlapped.seconds, prediction.seconds};
        prediction.end = overlapped.end;
        on_prediction(index, prediction);
      },
      on_progress);
}

}  // namespace collsim::sim
