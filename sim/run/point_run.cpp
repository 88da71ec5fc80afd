#include "sim/run/point_run.hpp"

#include "algorithms/core/operations.hpp"
#include "algorithms/patterns/window.hpp"
#include "sim/run/benchmark_timer.hpp"
#include "sim/run/folding.hpp"
#include "sim/run/steady_state.hpp"
#include "sim/run/untimed_runs.hpp"

namespace collsim::sim {
namespace {

// The point as it is simulated, with only the shortcuts that could apply.
Point prepared(Point point) {
  // MPI reduces GPU buffers on the host, so the algorithm then runs on host memory.
  if (point.library_traits.through_host) point.job.memory = Memory::host;
  if (point.solver == Solver::simgrid) point.shortcuts = no_shortcuts;
  // A benchmark of pairs reports each pair's own pace. Only sendrecv has loops long enough to skip.
  const Operation operation = point.job.operation;
  if (point.is_cold || (traits_of(operation).point_to_point && operation != Operation::sendrecv))
    point.shortcuts.steady_state = false;
  return point;
}

struct PastDeadline : std::exception {};

// Runs one point as a benchmark would: every rank makes the timed calls.
class Simulation {
 public:
  Simulation(Point point, const std::optional<Folding>& folding, const RunSetup& setup,
             LoopLimit limit)
      : point_(std::move(point)),
        folding_(folding),
        computation_(setup.computation),
        deadline_(setup.deadline),
        simulator_(point_, setup.platform),
        steady_state_(simulator_, limit) {
    if (folding_) simulator_.flows().fold_links(folding_->link_classes, folding_->turn_classes);
  }

  // Throws ShortcutFailed if the run took a shortcut and then went wrong. If the algorithm is at
  // fault, a run without shortcuts will say how.
  Prediction run(ProgressCounter& progress) {
    try {
      play(progress);
    } catch (const InputError&) {
      throw;
    } catch (const ShortcutFailed&) {
      throw;
    } catch (const PastDeadline&) {
      throw;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& fault) {
      if (folding_ || !steady_state_.skips().empty() || steady_state_.count_of_shortened() > 0)
        throw ShortcutFailed();
      throw report_fault(point_.variant, point_.job, simulator_.rank_map().layout(), fault);
    }
    return prediction();
  }

  [[nodiscard]] const SteadyState& steady_state() const { return steady_state_; }

  RunTrace run_traced() {
    MessageTracer& tracer = tracer_.emplace(*point_.machine, simulator_.queue());
    transport_.set_tracer(tracer);
    ProgressCounter progress;
    RunTrace& trace = tracer.trace();
    simulator_.count_victims_into(trace.victims);
    trace.end = run(progress).end;
    trace.cache_misses = simulator_.nic().usage().cache_misses;
    trace.skips = steady_state_.skips();
    if (folding_) folding_->unfold(trace.link_bytes);
    return tracer.finish();
  }

  Prediction prediction() {
    const auto calls = static_cast<std::uint64_t>(point_.calls());
    const detail::Runtime& runtime = transport_.runtime();
    const detail::Traffic traffic = folding_ ? folding_->traffic.times(calls) : runtime.traffic();
    const int transfers = point_.calls() * traits_of(point_.job.operation).transfers;
    NicUsage usage = simulator_.nic().usage();
    usage.cache_misses = (usage.cache_misses + calls - 1) / calls;
    return {timer_.seconds() / transfers,
            traffic.messages / calls,
            traffic.payload_bytes / calls,
            timer_.mean_receive_rate() * transfers,
            usage,
            timer_.end(),
            {},
            simulator_.work(),
            runtime.messages_posted(),
            {.copies = point_.symmetry.copies_of_message(),
             .near_symmetry = folding_ && folding_->is_near,
             .steady_state = !steady_state_.skips().empty(),
             .batching = simulator_.has_batched(),
             .extrapolated_calls = extrapolates_calls()}};
  }

 private:
  void play(ProgressCounter& progress) {
    detail::Runtime& runtime = transport_.runtime();
    Nic& nic = simulator_.nic();
    const bool may_skip = point_.shortcuts.steady_state;
    const bool warmup_skipped_iterations =
        !point_.is_cold && warm_up(simulator_.rank_map(), nic, may_skip);
    const bool has_history = nic.depends_on_history();
    if (has_history && (warmup_skipped_iterations || folding_)) throw ShortcutFailed();
    // A computation has a fixed length, so no loop beside it is in a steady state.
    if (may_skip && !computation_ && !has_history) runtime.set_loop_hook(&steady_state_);

    for (int rank = 0; rank < point_.job.ranks(); ++rank) {
      if (simulator_.rank_map().is_simulated(WorldRank{rank}))
        runtime.spawn(WorldRank{rank}, run_rank(runtime.world(WorldRank{rank})));
    }
    simulator_.run([&] {
      progress.store(runtime.traffic().messages * copies(), std::memory_order_relaxed);
      if (!runtime.finished() && simulator_.now() > deadline_) throw PastDeadline();
    });
    transport_.require_finished();
    if (steady_state_.count_of_shortened() > 0 && transport_.has_met_cost_step())
      throw ShortcutFailed();
  }

  [[nodiscard]] std::uint64_t copies() const {
    return static_cast<std::uint64_t>(point_.symmetry.copies_of_message());
  }
  [[nodiscard]] bool extrapolates_calls() const {
    return point_.timing == Timing::queued && point_.simulated_calls < point_.timed_calls;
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
    // An extrapolation needs the time halfway through the calls, so none of them may be skipped.
    for (const int call :
         world.repeat(point_.rounds(), extrapolates_calls() ? point_.rounds() : 1)) {
      if (call == point_.rounds() / 2) halfway = steady_state_.elapsed();
      if (point_.overlap.in_flight > 1 || computation_) {
        co_await start_and_wait(world);
        continue;
      }
      const Time begin = steady_state_.elapsed();
      co_await driver_.begin_call();
      co_await driver_.make_working_copy();
      co_await start_call(detail::Runtime::for_next_call(world));
      co_await driver_.finish_call();
      co_await driver_.wait_for_next_launch(steady_state_.elapsed() - begin);
    }
    record_if_slowest(world.rank());
    const Time skipped = steady_state_.elapsed() - simulator_.now();
    timer_.stop(world.rank(), {halfway, transport_.last_receipt(WorldRank{world.rank()}) + skipped,
                               steady_state_.elapsed()});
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

  Point point_;
  const std::optional<Folding>& folding_;
  std::optional<Time> computation_;
  Time deadline_;
  Simulator simulator_;
  SimTransport& transport_ = simulator_.transport();
  RankDriver& driver_ = simulator_.driver();
  SteadyState steady_state_;
  BenchmarkTimer timer_{point_};
  std::optional<MessageTracer> tracer_;
};

// These two turn the result of a shortened run into that of the whole.
void lengthen(Prediction& shortened, const Prediction& whole) { shortened = whole; }
void lengthen(RunTrace& shortened, const Prediction& whole) {
  Time simulated = shortened.end;
  for (const Skip& skip : shortened.skips) simulated -= skip.skipped;
  shortened.skips.push_back({Time{}, simulated, whole.end - shortened.end});
  shortened.end = whole.end;
}

// The runs that one point needs.
class PointRuns {
 public:
  PointRuns(const Point& point, const RunSetup& setup) : point_(prepared(point)), setup_(setup) {
    if (point_.shortcuts.folding) folding_ = find_folding(point_);
  }

  // Runs with all shortcuts, and then with fewer for as long as one of them fails.
  auto with_shortcuts(const auto& run) {
    for (;;) {
      try {
        return run_to_end(run);
      } catch (const ShortcutFailed&) {
        if (std::exchange(has_shortened_, false)) {
          limit_ = {};
        } else if (!std::exchange(folding_, std::nullopt)) {
          point_.shortcuts.steady_state = false;
        }
      }
    }
  }

 private:
  // SimGrid's engine runs only once in a process, so only the first run gets the platform.
  std::unique_ptr<Simulation> next_simulation(LoopLimit limit) {
    point_.symmetry = folding_ ? folding_->symmetry : Symmetry{};
    const RunSetup setup = setup_;
    setup_.platform = nullptr;
    return std::make_unique<Simulation>(point_, folding_, setup, limit);
  }

  auto run_to_end(const auto& run) {
    std::unique_ptr<Simulation> simulation = next_simulation(limit_);
    auto result = [&] {
      try {
        return run(*simulation);
      } catch (const ShortcutFailed&) {
        has_shortened_ = simulation->steady_state().count_of_shortened() > 0;
        throw;
      }
    }();
    const int count = simulation->steady_state().count_of_shortened();
    if (count == 0) {
      // Leaked on purpose: a worker exits after this point, which is far faster than the
      // destructors.
      if (is_in_worker_) std::ignore = simulation.release();
      return result;
    }
    has_shortened_ = true;
    std::optional<Prediction> first;
    if (!simulation->steady_state().has_skipped_long_loop()) first = simulation->prediction();
    simulation.reset();
    ProgressCounter uncounted;
    const std::optional<Prediction> whole = extrapolate(
        count, first, [&](LoopLimit limit) { return next_simulation(limit)->run(uncounted); });
    if (!whole) throw ShortcutFailed();
    lengthen(result, *whole);
    return result;
  }

  Point point_;
  RunSetup setup_;
  bool is_in_worker_ = setup_.platform != nullptr;
  std::optional<Folding> folding_;
  LoopLimit limit_ = first_loop_limit;
  bool has_shortened_ = false;  // in the latest attempt
};

}  // namespace

std::optional<Prediction> run_point(const Point& point, const RunSetup& setup,
                                    ProgressCounter& progress) {
  try {
    return PointRuns(point, setup).with_shortcuts([&](Simulation& simulation) {
      return simulation.run(progress);
    });
  } catch (const PastDeadline&) {
    return std::nullopt;
  }
}

RunTrace run_traced(Point point) {
  point = prepared(point);
  if (point.solver == Solver::simgrid) point.solver = Solver::fast;
  return PointRuns(point, {}).with_shortcuts(std::mem_fn(&Simulation::run_traced));
}

}  // namespace collsim::sim
