#include "sim/run/simulation.hpp"

#include <cstring>

#include "algorithms/core/operations.hpp"
#include "algorithms/patterns/window.hpp"
#include "sim/run/benchmark_timer.hpp"
#include "sim/run/simulator.hpp"
#include "sim/run/worker_pool.hpp"

namespace collsim::sim {
namespace {

Point as_it_runs(Point point) {
  if (point.library_traits.through_host) point.job.memory = Memory::host;
  return point;
}

class Simulation {
 public:
  Simulation(const Point& point, std::optional<Time> computation, Platform* platform)
      : point_(as_it_runs(point)), computation_(computation), simulator_(point_, platform) {}

  Prediction run(Progress& progress) {
    detail::Runtime& runtime = network_.runtime();
    for (int rank = 0; rank < point_.job.ranks(); ++rank) {
      if (simulator_.rank_map().plays(WorldRank{rank}))
        runtime.spawn(WorldRank{rank}, drive(runtime.world(WorldRank{rank})));
    }
    try {
      if (!point_.is_cold) network_.warm_up();
      simulator_.run([&] {
        progress.store(runtime.traffic().messages * copies(), std::memory_order_relaxed);
      });
      network_.require_finished();
    } catch (const InputError&) {
      throw;
    } catch (const RailSymmetry::Broken&) {
      throw;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& fault) {
      throw report_fault(point_.variant, point_.job, simulator_.rank_map().layout(), fault);
    }
    return prediction();
  }

  RunTrace run_traced() {
    network_.report_to(tracer_.emplace(*point_.machine, simulator_.queue()));
    Progress unwatched;
    tracer_->trace().end = run(unwatched).end;
    tracer_->trace().cache_misses = network_.usage().cache_misses;
    return tracer_->finish();
  }

 private:
  std::uint64_t copies() { return static_cast<std::uint64_t>(simulator_.rank_map().copies()); }

  void note_ending(int rank) {
    if (!tracer_ || !is_timed(point_.job, rank)) return;
    const RunTrace::Ending ending{tracer_->action_tracer().waker_of(network_.runtime().running()),
                                  timer_.start_of(rank), simulator_.now()};
    RunTrace::Ending& slowest = tracer_->trace().slowest;
    if (ending.end - ending.start > slowest.end - slowest.start) slowest = ending;
  }

  Task drive(Comm world) {
    if (const Time start = timer_.start_of(world.rank()); start > Time{})
      co_await network_.sleep_until(start);
    Time halfway{};
    for (int call = 0; call < point_.rounds(); ++call) {
      if (call == point_.rounds() / 2) halfway = simulator_.now();
      if (point_.overlap.in_flight > 1 || computation_) {
        co_await start_and_wait(world);
        continue;
      }
      co_await network_.launch();
      co_await network_.make_working_copy();
      co_await start_call(detail::Runtime::for_next_call(world));
      co_await network_.finish_call();
    }
    note_ending(world.rank());
    timer_.stop(world.rank(),
                {halfway, network_.last_receipt(WorldRank{world.rank()}), simulator_.now()});
  }

  Task start_and_wait(Comm world) {
    const Overlap& overlap = point_.overlap;
    network_.set_attention(!computation_ || overlap.progress != ProgressMode::calls);
    collsim::Batch calls;
    for (int call = 0; call < overlap.in_flight; ++call) {
      co_await network_.launch();
      calls.post(world.fork(std::bind_front(&Simulation::start_call, this)));
    }
    for (int slice = 0; computation_ && slice <= overlap.tests; ++slice) {
      const Time duration = *computation_ / (overlap.tests + 1);
      if (slice > 0) network_.attend();
      if (overlap.progress == ProgressMode::thread) {
        co_await network_.sleep_until(simulator_.now() + duration);
      } else {
        co_await network_.compute_between_calls(duration);
      }
    }
    network_.set_attention(true);
    co_await calls.drain();
    co_await network_.finish_kernel();
  }

  // Apart from `drive`, so that the arguments do not stay in every rank's frame.
  [[nodiscard]] Task start_call(const Comm& comm) const {
    return point_.variant.algorithm->run(
        point_.overlap.progress == ProgressMode::adapter ? comm.on_adapter() : comm,
        call_for(point_.job, comm.rank(), point_.variant.settings));
  }

  Prediction prediction() {
    const detail::Traffic traffic = network_.runtime().traffic().times(copies());
    const auto calls = static_cast<std::uint64_t>(point_.calls());
    const int transfers = point_.calls() * traits_of(point_.job.operation).transfers;
    Usage usage = network_.usage();
    usage.cache_misses = (usage.cache_misses * copies() + calls - 1) / calls;
    return {timer_.seconds() / transfers,
            traffic.messages / calls,
            traffic.payload_bytes / calls,
            timer_.mean_per_second() * transfers,
            usage,
            timer_.end(),
            {},
            simulator_.work()};
  }

  Point point_;
  std::optional<Time> computation_;
  Simulator simulator_;
  SimTransport& network_ = simulator_.network();
  BenchmarkTimer timer_{point_};
  std::optional<MessageTracer> tracer_;
};

std::optional<Prediction> predict_one_rail(Point point, Progress& progress) {
  if (!RailSymmetry::suits(point)) return std::nullopt;
  point.uses_rail_symmetry = true;
  try {
    return std::make_unique<Simulation>(point, std::nullopt, nullptr)->run(progress);
  } catch (const RailSymmetry::Broken&) {
    return std::nullopt;
  }
}

Prediction predict_on_engine(const Point& point, std::optional<Time> computation,
                             Progress& progress) {
  constexpr int many_ranks = 512;
  if (point.job.ranks() >= many_ranks)
    ask_for_huge_pages(std::min(memory_needed(point), Bytes{4} << 30));
  if (const auto prediction = predict_one_rail(point, progress)) return *prediction;
  // The process ends with this point, which frees it all far sooner than destructors would.
  static auto* const simulation = new Simulation(point, computation, new Platform(*point.machine));
  return simulation->run(progress);
}

void run_points(const std::vector<Point>& points, const std::vector<Time>& computations, int jobs,
                const OnPrediction& on_prediction,
                const std::function<void(std::uint64_t)>& on_progress) {
  const auto work = [&](std::size_t index, Progress& progress) {
    const Prediction prediction = predict_on_engine(
        points[index], computations.empty() ? std::nullopt : std::optional(computations[index]),
        progress);
    std::string bytes(sizeof prediction, '\0');
    std::memcpy(bytes.data(), &prediction, sizeof prediction);
    return bytes;
  };
  const auto on_result = [&](std::size_t index, const std::string& bytes) {
    Prediction prediction;
    std::memcpy(&prediction, bytes.data(), sizeof prediction);
    on_prediction(index, prediction);
  };
  run_in_workers({points.size(), jobs, work, on_result, on_progress});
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
  // While the table of pairs doubles.
  constexpr Bytes per_pair = 64;
  const Bytes pairs =
      point.job.operation == Operation::alltoall || point.job.operation == Operation::alltoallv
          ? ranks * ranks / 2
          : 0;
  return per_process + per_rank * in_flight + per_pair * pairs + per_link * point.machine->links();
}

Prediction predict_in_process(const Point& point) {
  Progress unwatched;
  if (const auto prediction = predict_one_rail(point, unwatched)) return *prediction;
  return std::make_unique<Simulation>(point, std::nullopt, nullptr)->run(unwatched);
}

RunTrace run_traced(Point point) {
  if (point.solver == Solver::simgrid) point.solver = Solver::fast;
  return std::make_unique<Simulation>(point, std::nullopt, nullptr)->run_traced();
}

void predict(const std::vector<Point>& points, int jobs, const OnPrediction& on_prediction,
             const std::function<void(std::uint64_t)>& on_progress) {
  if (points.empty() || !points.front().overlap.computes) {
    run_points(points, {}, jobs, on_prediction, on_progress);
    return;
  }
  std::vector<Prediction> alone;
  std::vector<Time> computations;
  run_points(
      points, {}, jobs,
      [&](std::size_t index, const Prediction& prediction) {
        alone.push_back(prediction);
        computations.push_back(from_seconds(prediction.seconds * points[index].overlap.in_flight));
      },
      {});
  run_points(
      points, computations, jobs,
      [&](std::size_t index, const Prediction& overlapped) {
        Prediction prediction = alone[index];
        prediction.overlap = {overlapped.seconds, prediction.seconds};
        prediction.end = overlapped.end;
        on_prediction(index, prediction);
      },
      on_progress);
}

}  // namespace collsim::sim
