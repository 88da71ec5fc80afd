// One step of training a transformer, laid out as Megatron-LM does.
#include <algorithm>
#include <cmath>

#include "traces/replay/coroutine_replayer.hpp"
#include "traces/workloads/section.hpp"

namespace collsim::replay {
namespace {

struct Model {
  Model(const Section& section, ReadOptions& options);

  [[nodiscard]] int ranks() const { return data * tensor * pipeline; }

  int data, tensor, pipeline, expert;  // ways of parallelism
  int layers;
  int microbatches = 0;  // of each pipeline
  bool overlaps;
  bool shards_optimizer;
  // For one rank, layer and microbatch.
  double attention_flops = 0;  // forward
  double feed_forward_flops = 0;
  double activation_bytes = 0;
  double routed_bytes = 0;
  double shared_weight_bytes = 0;
  double expert_weight_bytes = 0;
};

int count_in(const Section& section, std::string_view name,
             std::optional<std::int64_t> default_value = 1) {
  return static_cast<int>(section.integer(name, default_value));
}

Model::Model(const Section& section, ReadOptions& options)
    : data(count_in(section, "data_parallel")),
      tensor(count_in(section, "tensor_parallel")),
      pipeline(count_in(section, "pipeline_parallel")),
      expert(count_in(section, "expert_parallel")),
      layers(count_in(section, "layers", std::nullopt)),
      overlaps(section.flag("overlap", true)),
      shards_optimizer(section.flag("shard_optimizer", false)) {
  const double hidden = count_in(section, "hidden", std::nullopt);
  const double sequence = count_in(section, "sequence", std::nullopt);
  const double inner = count_in(section, "feed_forward", static_cast<std::int64_t>(4 * hidden));
  const double value_bytes = count_in(section, "bytes_per_value", 2);
  const int experts = count_in(section, "experts");
  const int top_k = count_in(section, "top_k", std::min(2, experts));
  const std::int64_t microbatch = section.integer("microbatch", 1);
  const std::int64_t batch = section.integer("batch");
  section.require(
      batch % (microbatch * data) == 0, "batch",
      fmt::format("which is no multiple of microbatch times data_parallel, {}", microbatch * data));
  section.require(pipeline <= layers, "pipeline_parallel", "which is more than there are layers");
  section.require(data % expert == 0, "expert_parallel", "which does not divide data_parallel");
  section.require(experts % expert == 0, "expert_parallel",
                  fmt::format("which does not divide experts, {}", experts));
  section.require(top_k <= experts, "top_k", "which is more than there are experts");
  microbatches = static_cast<int>(batch / (microbatch * data));

  const double tokens = static_cast<double>(microbatch) * sequence;
  const double attention_weights = 4 * hidden * hidden / tensor;
  const double feed_forward_weights = 2 * hidden * inner / tensor;
  attention_flops = 2 * tokens * (attention_weights + 2 * sequence * hidden / tensor);
  feed_forward_flops = 2 * tokens * top_k * feed_forward_weights;
  activation_bytes = tokens * hidden * value_bytes;
  routed_bytes = activation_bytes * top_k;
  shared_weight_bytes =
      value_bytes * (attention_weights + (experts == 1 ? feed_forward_weights : 0));
  if (experts > 1) expert_weight_bytes = value_bytes * feed_forward_weights * experts / expert;

  const double steps_of_layer = 4 + (tensor > 1 ? 4 : 0) + (expert > 1 ? 4 : 0);
  const double copies = static_cast<double>(data) * tensor;
  section.require_within_limits(copies * pipeline, copies * layers * microbatches * steps_of_layer,
                                std::max({routed_bytes, shared_weight_bytes, expert_weight_bytes}),
                                options);
}

Bytes whole_bytes(double bytes) { return static_cast<Bytes>(std::ceil(bytes)); }

// For the estimate of progress. A step is one layer of one microbatch on one rank, and a collective
// on weights costs about as much as two steps for each member.
std::uint64_t steps_of_weight_call(int members) {
  return members > 1 ? 2 * static_cast<std::uint64_t>(members) : 0;
}

// The groups of each rank. Rank numbers vary fastest by tensor, then data, then pipeline
// parallelism.
struct ParallelGroups {
  enum Kind : std::uint8_t { tensor, data, expert, expert_data };
  static constexpr std::uint32_t all = 0;

  explicit ParallelGroups(const Model& model) : groups{whole_group("all", model.ranks())} {
    std::map<std::pair<std::string_view, int>, std::uint32_t> numbers;  // by name and first rank
    for (int rank = 0; rank < model.ranks(); ++rank) {
      const auto join = [&](std::string_view name, int stride, int size) {
        const int first = rank - rank / stride % size * stride;
        const auto [entry, is_new] =
            numbers.try_emplace({name, first}, static_cast<std::uint32_t>(groups.size()));
        if (is_new) groups.push_back({std::string(name), {}});
        groups[entry->second].members.push_back(rank);
        return entry->second;
      };
      of_rank.push_back(
          {join("tensor", 1, model.tensor), join("data", model.tensor, model.data),
           join("expert", model.tensor, model.expert),
           join("expert data", model.tensor * model.expert, model.data / model.expert)});
    }
  }

  std::vector<Group> groups;
  std::vector<std::array<std::uint32_t, 4>> of_rank;  // by Kind
};

// What a microbatch exchanges with one neighbouring stage.
struct Messages {
  TraceOp send;
  TraceOp receive;
};

class TrainingReplayer final : public CoroutineReplayer {
 public:
  TrainingReplayer(const Model& model, FlopRate rate, const std::vector<Messages>& messages,
                   ReplayContext context, const ParallelGroups& parallel)
      : CoroutineReplayer("the training step", std::move(context), parallel.groups),
        model_(model),
        rate_(rate),
        messages_(messages) {
    // Every process of an emulation must have the same rows, so all ranks' calls are planned.
    for (int rank = 0; rank < model.ranks(); ++rank)
      gpus_.push_back(plan_rank(rank, parallel.of_rank[static_cast<std::size_t>(rank)]));
    start_ranks();
  }

 private:
  // A collective that a rank makes again and again. It has no plan if there is nothing to send.
  struct PlannedCall {
    std::uint32_t group = 0;
    const CollectivePlan* plan = nullptr;
  };
  using WeightCalls = std::array<PlannedCall, 2>;  // for the shared weights, and the experts'
  struct Gpu {
    int rank = 0;
    int stage = 0;
    int layers = 0;
    PlannedCall activations;
    PlannedCall routing;
    WeightCalls gradients;
    WeightCalls weights;
  };

  PlannedCall plan_call(Operation operation, std::uint32_t group, double bytes) {
    if (groups_[group].members.size() == 1 || bytes == 0) return {};
    const Collective collective{operation, group, whole_bytes(bytes)};
    const CollectivePlan*& plan = plans_[collective];
    if (plan == nullptr) plan = &collectives_.plan_for(collective);
    return {group, plan};
  }

  Gpu plan_rank(int rank, const std::array<std::uint32_t, 4>& groups) {
    using enum Operation;
    const auto on_weights = [&](Operation operation) {
      return WeightCalls{
          plan_call(operation, groups[ParallelGroups::data], model_.shared_weight_bytes),
          plan_call(operation, groups[ParallelGroups::expert_data], model_.expert_weight_bytes)};
    };
    const int stage = rank / (model_.tensor * model_.data);
    return {rank,
            stage,
            (model_.layers + model_.pipeline - 1 - stage) / model_.pipeline,
            plan_call(allreduce, groups[ParallelGroups::tensor], model_.activation_bytes),
            plan_call(alltoall, groups[ParallelGroups::expert], model_.routed_bytes),
            on_weights(model_.shards_optimizer ? reduce_scatter : allreduce),
            model_.shards_optimizer ? on_weights(allgather) : WeightCalls{}};
  }

  // The 1F1B schedule: once the pipeline is full, forward and backward passes alternate.
  Task play(int rank) override {
    const Gpu* gpu = &gpus_[static_cast<std::size_t>(rank)];
    const int ahead = std::min(model_.pipeline - 1 - gpu->stage, model_.microbatches);
    // The turns in which every stage makes both passes, and none reduces gradients yet.
    const int steady_turns = std::max(0, model_.microbatches - model_.pipeline);
    Request background;
    for (int microbatch = 0; microbatch < ahead; ++microbatch) co_await forward(gpu, microbatch);
    const Task steady = repeat(ParallelGroups::all, rank, steady_turns, [&](int turn) {
      return take_turn(gpu, turn + ahead, turn, &background);
    });
    co_await steady;
    for (int turn = steady_turns; turn < model_.microbatches; ++turn)
      co_await take_turn(gpu, turn + ahead, turn, &background);
    for (int layer = 0; layer < gpu->layers && !model_.overlaps; ++layer)
      start_in_background(gpu, gpu->gradients, &background);
    for (int layer = 0; layer < gpu->layers; ++layer)
      start_in_background(gpu, gpu->weights, &background);
    co_await background;
  }

  Task take_turn(const Gpu* gpu, int forward_microbatch, int backward_microbatch,
                 Request* background) {
    if (forward_microbatch < model_.microbatches) co_await forward(gpu, forward_microbatch);
    co_await backward(gpu, backward_microbatch, background);
    note_steps(static_cast<std::uint64_t>(gpu->layers));
  }

  Task forward(const Gpu* gpu, int microbatch) {
    co_await pass(gpu, TraceOp::receive, -1, microbatch);
    for (int layer = 0; layer < gpu->layers; ++layer) {
      co_await attend(gpu, 1);
      co_await feed_forward(gpu, 1);
    }
    co_await pass(gpu, TraceOp::send, +1, microbatch);
  }

  Task backward(const Gpu* gpu, int microbatch, Request* background) {
    co_await pass(gpu, TraceOp::receive, +1, microbatch);
    for (int layer = 0; layer < gpu->layers; ++layer) {
      co_await feed_forward(gpu, 2);
      co_await attend(gpu, 2);
      if (model_.overlaps && microbatch + 1 == model_.microbatches)
        start_in_background(gpu, gpu->gradients, background);
    }
    co_await pass(gpu, TraceOp::send, -1, microbatch);
  }

  Task attend(const Gpu* gpu, double passes) {
    co_await perform(gpu->rank, computation(passes * model_.attention_flops, rate_));
    co_await make_call(gpu, gpu->activations);
  }
  Task feed_forward(const Gpu* gpu, double passes) {
    co_await make_call(gpu, gpu->routing);
    co_await perform(gpu->rank, computation(passes * model_.feed_forward_flops, rate_));
    co_await make_call(gpu, gpu->routing);
    co_await make_call(gpu, gpu->activations);
  }

  Request pass(const Gpu* gpu, TraceOp::Kind kind, int direction, int microbatch) {
    if (gpu->stage + direction < 0 || gpu->stage + direction >= model_.pipeline) return {};
    const int peer = gpu->rank + direction * model_.tensor * model_.data;
    const Messages& ops =
        messages_[2 * static_cast<std::size_t>(microbatch) + (direction > 0 ? 1 : 0)];
    return kind == TraceOp::send ? send(gpu->rank, ops.send, peer)
                                 : receive(gpu->rank, ops.receive, peer);
  }

  Task make_call(const Gpu* gpu, PlannedCall planned) {
    if (planned.plan == nullptr) return {};
    return call(collectives_.comm(planned.group, gpu->rank), *planned.plan, gpu->rank);
  }

  // Collectives on weights run in order on a background stream. `latest` is the end of that stream.
  void start_in_background(const Gpu* gpu, const WeightCalls& calls, Request* latest) {
    for (const PlannedCall& planned : calls) {
      if (planned.plan == nullptr) continue;
      *latest = collectives_.comm(planned.group, gpu->rank)
                    .fork(std::bind_front(&TrainingReplayer::call_after, this), std::move(*latest),
                          planned.plan, gpu->rank);
    }
  }
  Task call_after(Comm comm, Request earlier, const CollectivePlan* plan, int rank) {
    co_await earlier;
    co_await call(comm, *plan, rank);
    note_steps(steps_of_weight_call(comm.size()));
  }

  const Model& model_;
  FlopRate rate_;
  const std::vector<Messages>& messages_;
  std::map<Collective, const CollectivePlan*> plans_;
  std::vector<Gpu> gpus_;
};

class TrainingStep final : public Workload {
 public:
  TrainingStep(const Model& model, FlopRate rate) : model_(model), rate_(rate) {
    if (model.pipeline == 1) return;
    const Bytes bytes = whole_bytes(model.activation_bytes);
    messages_.assign(
        2 * static_cast<std::size_t>(model.microbatches),
        {{.amount = bytes, .kind = TraceOp::send}, {.amount = bytes, .kind = TraceOp::receive}});
  }

  [[nodiscard]] Traits traits() const override {
    const std::uint64_t on_weights =
        steps_of_weight_call(model_.data) +
        (model_.expert_weight_bytes > 0 ? steps_of_weight_call(model_.data / model_.expert) : 0);
    const auto layers =
        static_cast<std::uint64_t>(std::int64_t{model_.layers} * model_.data * model_.tensor);
    return {.ranks = model_.ranks(),
            .steps = layers * (static_cast<std::uint64_t>(model_.microbatches) +
                               on_weights * (model_.shards_optimizer ? 2 : 1)),
            .ranks_per_group = model_.tensor,
            .has_copies = true,
            .flop_rate = rate_};
  }
  [[nodiscard]] std::unique_ptr<Replayer> start(ReplayContext context) const override {
    return std::make_unique<TrainingReplayer>(model_, rate_, messages_, std::move(context),
                                              ParallelGroups(model_));
  }

 private:
  Model model_;
  FlopRate rate_;
  // For each microbatch, with the previous stage and then the next. All are equal, but an emulation
  // tells messages apart by their addresses.
  std::vector<Messages> messages_;
};

}  // namespace

std::unique_ptr<Workload> make_training_step(const std::vector<YamlKey>& keys,
                                             const std::string& prefix, ReadOptions& options) {
  const Section section(keys, prefix,
                        {"layers", "hidden", "sequence", "batch", "microbatch", "feed_forward",
                         "experts", "top_k", "bytes_per_value", "data_parallel", "tensor_parallel",
                         "pipeline_parallel", "expert_parallel", "overlap", "shard_optimizer"});
  return std::make_unique<TrainingStep>(Model(section, options), options.tensor_flops);
}

}  // namespace collsim::replay
