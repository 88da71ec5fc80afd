// Plays a training program, with a coroutine for each rank.
#include <algorithm>
#include <cmath>

#include "traces/replay/coroutine_replayer.hpp"
#include "traces/workloads/training_groups.hpp"
#include "traces/workloads/training_program.hpp"

namespace collsim::replay {
namespace {

using Bucket = TrainingProgram::Bucket;

TraceOp lasting(double seconds, TraceOp::Kind kind = TraceOp::compute) {
  return {.amount = static_cast<std::uint64_t>(from_seconds(seconds).count()), .kind = kind};
}

Parallelism parallelism_of(const TrainingCall& call) {
  constexpr std::array kinds{Parallelism::tensor, Parallelism::context, Parallelism::data,
                             Parallelism::expert, Parallelism::data};
  return kinds.at(call.group);
}

class TrainingReplayer final : public CoroutineReplayer {
 public:
  TrainingReplayer(const TrainingProgram& program, ReplayContext context, TrainingGroups parallel)
      : CoroutineReplayer("the training step", std::move(context), std::move(parallel.groups)),
        program_(program) {
    times_only_matched_messages();
    // Every process of an emulation must have the same rows, so all ranks' calls are planned.
    gpus_.reserve(parallel.of_rank.size());
    for (int rank = 0; rank < spec_.ranks(); ++rank)
      gpus_.push_back(plan_rank(rank, parallel.of_rank[static_cast<std::size_t>(rank)]));
    skips_calls_ = context_.backend->allow_skipped_calls(
        from_seconds(program_.stage(spec_.pipeline / 2).layer_seconds));
    start_ranks();
  }

  // A wait for a stage that has not sent yet is the bubble, and so is idle time.
  [[nodiscard]] Outcome outcome() const override {
    Outcome outcome = CoroutineReplayer::outcome();
    for (RankTimes& rank : outcome.ranks) {
      rank.exposed = {};
      for (Time& wait : rank.exposed_by) {
        // A weighted iteration may have waited slightly longer than those that it represents.
        wait = std::min(wait, rank.finish - rank.computation - rank.exposed);
        rank.exposed += wait;
      }
    }
    return outcome;
  }

 private:
  struct PlannedCall {
    const CollectivePlan* plan = nullptr;
    std::uint64_t remaining = 0;
  };
  // Collectives on weights run in order, beside the computation.
  struct Stream {
    Request last;
    std::uint64_t queued = 0;
    std::uint64_t done = 0;
    std::uint64_t awaited = 0;
    detail::Action* waiter = nullptr;
  };
  struct Gpu {
    int rank = 0;
    int stage = 0;
    TrainingGroups::OfRank groups{};
    double expert_load = 1;  // relative to the mean
    std::vector<PlannedCall> calls{};
    Stream stream{};
    std::uint64_t gathered = 0;         // the calls on the stream that forward passes have needed
    std::array<Request, 2> incoming{};  // for the next forward pass, and the next backward pass
  };

  const CollectivePlan& plan_call(const Gpu& gpu, const TrainingCall& call) {
    const double bytes = call.bytes * (call.is_routed ? gpu.expert_load : 1);
    Collective collective{call.operation, gpu.groups.at(call.group),
                          static_cast<Bytes>(std::ceil(bytes))};
    if (call.group == TrainingCall::expert) collective.routing = program_.routing;
    const CollectivePlan*& plan = plans_[collective];
    if (plan != nullptr) return *plan;
    const auto choose = [&] { return &collectives_.plan_for(collective); };
    plan = collective.routing && spec_.nodes_per_token > 0
               ? reading(fmt::format("with nodes_per_token: {},", spec_.nodes_per_token), choose)
               : choose();
    return *plan;
  }

  Gpu plan_rank(int rank, const TrainingGroups::OfRank& groups) {
    Gpu gpu{rank, rank / spec_.ranks_per_stage(), groups};
    for (const TrainingCall& call : program_.calls()) {
      if (call.group != TrainingCall::expert || spec_.skew == 0) continue;
      const TokenRouting& routing = *plan_call(gpu, call).selection.job.routing;
      gpu.expert_load = static_cast<double>(routing.load_of(rank / spec_.tensor % spec_.expert)) /
                        program_.routing.tokens / spec_.top_k;
    }
    const std::vector<std::uint64_t>& counts = program_.stage(gpu.stage).call_counts;
    gpu.calls.resize(counts.size());
    for (std::size_t call = 0; call < counts.size(); ++call) {
      if (counts[call] > 0)
        gpu.calls[call] = {&plan_call(gpu, program_.calls()[call]), counts[call]};
    }
    return gpu;
  }

  Task play(int rank) override {
    Gpu* gpu = &gpus_[static_cast<std::size_t>(rank)];
    return context_.backend->wants_outline() ? outline(gpu) : play_step(gpu);
  }

  // Each kind of operation once, weighted by its count.
  Task outline(Gpu* gpu) {
    detail::Fiber& fiber = runtime_.running();
    co_await perform(gpu->rank,
                     lasting(program_.stage(gpu->stage).layer_seconds * gpu->expert_load));
    for (std::size_t call = 0; call < gpu->calls.size(); ++call) {
      fiber.weight = gpu->calls[call].remaining;
      if (fiber.weight > 0) co_await make_call(comm_for(gpu, call), gpu, call);
    }
    for (const bool is_backward : {false, true}) {
      const auto messages = [&](int direction) {
        const bool is_at_end = gpu->stage == (direction > 0 ? spec_.pipeline - 1 : 0);
        return static_cast<std::uint64_t>(schedule_.passes() -
                                          (is_at_end ? spec_.microbatches() : 0));
      };
      const int onward = is_backward ? -1 : +1;
      fiber.weight = messages(onward);
      if (fiber.weight > 0) co_await send_result(gpu, 0, is_backward);
      fiber.weight = messages(-onward);
      if (fiber.weight > 0) co_await receive_input(gpu, 0, is_backward);
    }
  }

  Task play_step(Gpu* gpu) {
    // A step's weights are those that the step before it updated, and are gathered only now.
    if (spec_.sharding == TrainingSpec::Sharding::optimizer)
      enqueue_all(gpu, &Bucket::weight_calls);
    if (!spec_.overlaps_data) co_await wait_for_stream(gpu, gpu->stream.queued);
    for (const bool is_backward : {false, true}) post_next_receive(gpu, 0, is_backward);
    for (std::int64_t pass = 0; pass < schedule_.warmup(gpu->stage); ++pass)
      co_await run_pass(gpu, pass, false);
    const PipelineSchedule::SteadyLoop loop = schedule_.steady_loop(gpu->stage);
    co_await take_turns(gpu, 0, loop.first_turn);
    const Task steady = repeat(TrainingGroups::all, gpu->rank, loop.iterations, [&](int iteration) {
      const std::int64_t first = loop.first_turn + iteration * loop.turns;
      return take_turns(gpu, first, first + loop.turns);
    });
    co_await steady;
    co_await take_turns(gpu, loop.first_turn + loop.iterations * loop.turns, schedule_.passes());
    if (!spec_.overlaps_data && !is_fully_sharded_) enqueue_all(gpu, &Bucket::gradient_calls);
    co_await wait_for_stream(gpu, gpu->stream.queued);
    co_await gpu->stream.last;
    co_await perform(gpu->rank, lasting(program_.stage(gpu->stage).optimizer_seconds));
  }

  Task take_turns(Gpu* gpu, std::int64_t first, std::int64_t end) {
    const std::int64_t warmup = schedule_.warmup(gpu->stage);
    for (std::int64_t turn = first; turn < end; ++turn) {
      if (turn + warmup < schedule_.passes()) co_await run_pass(gpu, turn + warmup, false);
      co_await run_pass(gpu, turn, true);
      note_steps(skips_calls_ ? 1 : 2);
    }
  }

  // The pipeline.

  [[nodiscard]] int neighbour_of(const Gpu* gpu, bool is_earlier) const {
    return (gpu->rank + spec_.ranks() + (is_earlier ? -1 : +1) * spec_.ranks_per_stage()) %
           spec_.ranks();
  }
  [[nodiscard]] int first_chunk(bool is_backward) const {
    return is_backward ? schedule_.chunks() - 1 : 0;
  }
  Request send_result(const Gpu* gpu, std::int64_t pass, bool is_backward) {
    return send(gpu->rank, program_.message(TraceOp::send, pass, is_backward),
                neighbour_of(gpu, is_backward));
  }
  Request receive_input(const Gpu* gpu, std::int64_t pass, bool is_backward) {
    return receive(gpu->rank, program_.message(TraceOp::receive, pass, is_backward),
                   neighbour_of(gpu, !is_backward));
  }

  // A receive is posted one pass ahead, so that its data can move during the computation.
  void post_next_receive(Gpu* gpu, std::int64_t pass, bool is_backward) {
    if (pass < schedule_.passes() &&
        schedule_.pass(gpu->stage, pass, is_backward).chunk != first_chunk(is_backward))
      gpu->incoming.at(is_backward ? 1 : 0) = receive_input(gpu, pass, is_backward);
  }

  Task run_pass(Gpu* gpu, std::int64_t index, bool is_backward) {
    const PipelineSchedule::Pass pass = schedule_.pass(gpu->stage, index, is_backward);
    const Time start = now(gpu->rank);
    co_await gpu->incoming.at(is_backward ? 1 : 0);
    breakdown_.add_exposed(gpu->rank, Parallelism::pipeline,
                           std::max(start, last_match(gpu->rank, is_backward ? 1 : 0)));
    post_next_receive(gpu, index + 1, is_backward);
    const Task chunk = is_fully_sharded_ ? run_sharded_chunk(gpu, pass, is_backward)
                                         : run_chunk(gpu, pass, is_backward);
    co_await chunk;
    if (pass.chunk != first_chunk(!is_backward)) co_await send_result(gpu, index, is_backward);
  }

  // Data parallelism.

  Task run_chunk(Gpu* gpu, PipelineSchedule::Pass pass, bool is_backward) {
    const std::vector<Bucket>& buckets = program_.buckets_of(pass.chunk);
    for (std::size_t index = 0; index < buckets.size(); ++index) {
      const Bucket& bucket = buckets[is_backward ? buckets.size() - 1 - index : index];
      if (!is_backward && pass.microbatch == 0) {
        gpu->gathered += bucket.weight_calls.size();
        co_await wait_for_stream(gpu, gpu->gathered);
      }
      co_await run_layers(gpu, &bucket, is_backward);
      if (is_backward && spec_.overlaps_data && pass.microbatch + 1 == spec_.microbatches())
        enqueue(gpu, bucket.gradient_calls);
    }
  }

  // FSDP gathers a bucket's weights in every pass, and prefetches the next bucket's.
  Task run_sharded_chunk(Gpu* gpu, PipelineSchedule::Pass pass, bool is_backward) {
    const std::vector<Bucket>& buckets = program_.buckets_of(pass.chunk);
    const auto nth = [&](std::size_t index) {
      return &buckets[is_backward ? buckets.size() - 1 - index : index];
    };
    const bool prefetches = spec_.overlaps_data;
    std::uint64_t prefetched = 0;
    for (std::size_t index = 0; index < buckets.size(); ++index) {
      const std::uint64_t needed =
          index > 0 && prefetches ? prefetched : enqueue(gpu, nth(index)->weight_calls);
      if (prefetches && index + 1 < buckets.size())
        prefetched = enqueue(gpu, nth(index + 1)->weight_calls);
      co_await wait_for_stream(gpu, needed);
      co_await run_layers(gpu, nth(index), is_backward);
      if (is_backward) enqueue(gpu, nth(index)->gradient_calls);
    }
    co_await wait_for_stream(gpu, gpu->stream.queued);
  }

  void enqueue_all(Gpu* gpu, std::vector<std::size_t> Bucket::* calls) {
    for (int chunk = gpu->stage; chunk < schedule_.chunks(); chunk += spec_.pipeline) {
      for (const Bucket& bucket : program_.buckets_of(chunk)) enqueue(gpu, bucket.*calls);
    }
  }

  // Returns the length of the stream, to wait for.
  std::uint64_t enqueue(Gpu* gpu, const std::vector<std::size_t>& calls) {
    Stream& stream = gpu->stream;
    for (const std::size_t call : calls) {
      stream.last = comm_for(gpu, call).fork(std::bind_front(&TrainingReplayer::call_after, this),
                                             std::move(stream.last), gpu, call);
    }
    return stream.queued += calls.size();
  }

  Task call_after(Comm comm, Request earlier, Gpu* gpu, std::size_t call) {
    co_await earlier;
    co_await make_call(comm, gpu, call);
    if (Stream& stream = gpu->stream; ++stream.done == stream.awaited)
      runtime_.complete(*stream.waiter);
  }

  Task wait_for_stream(Gpu* gpu, std::uint64_t length) {
    Stream& stream = gpu->stream;
    if (stream.done >= length) co_return;
    const Time start = now(gpu->rank);
    stream.awaited = length;
    stream.waiter = &runtime_.prepare(detail::Action::join, {});
    co_await runtime_.request_for(*stream.waiter);
    breakdown_.add_exposed(gpu->rank, Parallelism::data, start);
  }

  // Within a layer.

  Task run_layers(Gpu* gpu, const Bucket* bucket, bool is_backward) {
    for (int layer = 0; layer < bucket->layers; ++layer) {
      for (const LayerStep& step : is_backward ? bucket->layer->backward : bucket->layer->forward) {
        const double seconds = step.seconds * (step.is_routed ? gpu->expert_load : 1);
        if (step.call) {
          co_await communicate(gpu, *step.call, seconds);
        } else {
          co_await perform(gpu->rank, lasting(seconds));
        }
      }
    }
  }

  // Makes a call, and computes for `seconds` beside it.
  Task communicate(Gpu* gpu, std::size_t call, double seconds) {
    const Parallelism kind = parallelism_of(program_.calls()[call]);
    const Time start = now(gpu->rank);
    if (seconds == 0) {
      co_await make_call(comm_for(gpu, call), gpu, call);
      breakdown_.add_exposed(gpu->rank, kind, start);
      co_return;
    }
    Time called{};
    Request beside = comm_for(gpu, call).fork(std::bind_front(&TrainingReplayer::timed_call, this),
                                              gpu, call, &called);
    co_await perform(gpu->rank, lasting(seconds));
    const Time computed = now(gpu->rank);
    co_await beside;
    if (kind == Parallelism::tensor && program_.overlap_efficiency < 1) {
      const double shared = to_seconds(std::min(called, computed) - start);
      co_await delay_for(gpu->rank, *gpu->calls[call].plan,
                         from_seconds(shared * (1 - program_.overlap_efficiency)));
    }
    breakdown_.add_exposed(gpu->rank, kind, computed);
  }

  Task timed_call(Comm comm, Gpu* gpu, std::size_t call, Time* end) {
    co_await make_call(comm, gpu, call);
    *end = now(gpu->rank);
  }

  [[nodiscard]] Comm comm_for(const Gpu* gpu, std::size_t call) const {
    return collectives_.comm(gpu->groups.at(program_.calls()[call].group), gpu->rank);
  }

  // Where later calls are skipped, the first few of each kind are about half of the work.
  void note_first_calls(Gpu* gpu, std::size_t call) {
    constexpr std::uint64_t first_calls = 2;
    const std::vector<std::uint64_t>& counts = program_.stage(gpu->stage).call_counts;
    if (counts[call] - gpu->calls[call].remaining >= first_calls) return;
    const auto kinds = counts.size() - static_cast<std::size_t>(std::ranges::count(counts, 0));
    note_steps(static_cast<std::uint64_t>(schedule_.passes()) / (first_calls * kinds));
  }

  Task make_call(const Comm& comm, Gpu* gpu, std::size_t number) {
    PlannedCall& planned = gpu->calls[number];
    if (skips_calls_) note_first_calls(gpu, number);
    planned.remaining -= runtime_.running().weight;
    return call(comm, *planned.plan, gpu->rank,
                planned.remaining > 0 ? drivers::Recurrence::again : drivers::Recurrence::last);
  }

  const TrainingProgram& program_;
  const TrainingSpec& spec_ = program_.spec;
  const PipelineSchedule& schedule_ = program_.schedule;
  bool is_fully_sharded_ = spec_.sharding == TrainingSpec::Sharding::full;
  bool skips_calls_ = false;
  std::map<Collective, const CollectivePlan*> plans_;
  std::vector<Gpu> gpus_;
};

}  // namespace

std::unique_ptr<Replayer> start_training(const TrainingProgram& program, ReplayContext context) {
  return std::make_unique<TrainingReplayer>(program, std::move(context),
                                            TrainingGroups(program.spec));
}

}  // namespace collsim::replay
