// One step of training a transformer, laid out as Megatron-LM does.
#include <algorithm>
#include <cmath>

#include "traces/replay/program.hpp"
#include "traces/workloads/section.hpp"

namespace collsim::replay {
namespace {

struct Model {
  Model(const Section& section, ReadOptions& options);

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

// Builds one rank's program. Rank numbers vary fastest by tensor, then data, then pipeline
// parallelism.
class TrainingProgram {
 public:
  using GroupNumbers = std::map<std::pair<std::string_view, int>, std::uint32_t>;

  TrainingProgram(const Model& model, FlopRate rate, Graph& graph, GroupNumbers& numbers, int rank)
      : model_(model), rate_(rate), graph_(graph), rank_(rank) {
    const auto join = [&](std::string_view name, int stride, int size) {
      const int first = rank - rank / stride % size * stride;
      const auto [entry, is_new] =
          numbers.try_emplace({name, first}, static_cast<std::uint32_t>(graph.groups.size()));
      if (is_new) graph.groups.push_back({std::string(name), {}});
      graph.groups[entry->second].members.push_back(rank);
      return ParallelGroup{entry->second, size};
    };
    tensor_ = join("tensor", 1, model.tensor);
    data_ = join("data", model.tensor, model.data);
    expert_ = join("expert", model.tensor, model.expert);
    expert_data_ = join("expert data", model.tensor * model.expert, model.data / model.expert);
  }

  // The 1F1B schedule: once the pipeline is full, forward and backward passes alternate.
  Program step() && {
    const int ahead = std::min(model_.pipeline - 1 - stage_, model_.microbatches);
    for (int turn = 0; turn < model_.microbatches + ahead; ++turn) {
      if (turn < model_.microbatches) forward(turn);
      if (turn >= ahead) backward(turn - ahead);
    }
    for (int layer = 0; layer < layers_ && !model_.overlaps; ++layer) reduce_gradients();
    for (int layer = 0; layer < layers_ && model_.shards_optimizer; ++layer)
      for_weights(Operation::allgather);
    return std::move(program_);
  }

 private:
  struct ParallelGroup {
    std::uint32_t group = 0;
    int size = 1;
  };

  static Bytes whole(double bytes) { return static_cast<Bytes>(std::ceil(bytes)); }

  void call(ParallelGroup parallel, Operation operation, double bytes) {
    if (parallel.size > 1)
      program_.then(program_.call(graph_, {operation, parallel.group, whole(bytes)}));
  }

  // Collectives on weights run in order on a background stream.
  void for_weights(Operation operation) {
    for (const auto& [parallel, bytes] : {std::pair(data_, model_.shared_weight_bytes),
                                          std::pair(expert_data_, model_.expert_weight_bytes)}) {
      if (parallel.size == 1 || bytes == 0) continue;
      const Program::Position before = program_.position();
      const Step step =
          program_.then(program_.call(graph_, {operation, parallel.group, whole(bytes)}));
      program_.position() = before;
      if (latest_in_background_) program_.order(*latest_in_background_, step);
      latest_in_background_ = step;
    }
  }
  void reduce_gradients() {
    for_weights(model_.shards_optimizer ? Operation::reduce_scatter : Operation::allreduce);
  }

  void attend(double passes) {
    program_.then(computation(passes * model_.attention_flops, rate_));
    call(tensor_, Operation::allreduce, model_.activation_bytes);
  }
  void feed_forward(double passes) {
    call(expert_, Operation::alltoall, model_.routed_bytes);
    program_.then(computation(passes * model_.feed_forward_flops, rate_));
    call(expert_, Operation::alltoall, model_.routed_bytes);
    call(tensor_, Operation::allreduce, model_.activation_bytes);
  }

  void pass(TraceOp::Kind kind, int direction, int microbatch) {
    if (stage_ + direction < 0 || stage_ + direction >= model_.pipeline) return;
    const TraceOp message{.amount = whole(model_.activation_bytes),
                          .tag = static_cast<std::uint64_t>(microbatch),
                          .peer = rank_ + direction * model_.tensor * model_.data,
                          .kind = kind};
    if (kind == TraceOp::send) {
      program_.start(message);
    } else {
      program_.then(message);
    }
  }

  void forward(int microbatch) {
    pass(TraceOp::receive, -1, microbatch);
    for (int layer = 0; layer < layers_; ++layer) {
      attend(1);
      feed_forward(1);
    }
    pass(TraceOp::send, +1, microbatch);
  }

  void backward(int microbatch) {
    pass(TraceOp::receive, +1, microbatch);
    for (int layer = 0; layer < layers_; ++layer) {
      feed_forward(2);
      attend(2);
      if (model_.overlaps && microbatch + 1 == model_.microbatches) reduce_gradients();
    }
    pass(TraceOp::send, -1, microbatch);
  }

  const Model& model_;
  FlopRate rate_;
  Graph& graph_;
  int rank_;
  int stage_ = rank_ / (model_.tensor * model_.data);
  int layers_ = (model_.layers + model_.pipeline - 1 - stage_) / model_.pipeline;
  ParallelGroup tensor_, data_, expert_, expert_data_;
  Program program_;
  std::optional<Step> latest_in_background_;
};

}  // namespace

Graph make_training_step(const std::vector<YamlKey>& keys, const std::string& prefix,
                         ReadOptions& options) {
  const Section section(keys, prefix,
                        {"layers", "hidden", "sequence", "batch", "microbatch", "feed_forward",
                         "experts", "top_k", "bytes_per_value", "data_parallel", "tensor_parallel",
                         "pipeline_parallel", "expert_parallel", "overlap", "shard_optimizer"});
  const Model model(section, options);
  Graph graph;
  graph.ranks_per_group = model.tensor;
  TrainingProgram::GroupNumbers numbers;
  for (int rank = 0; rank < model.data * model.tensor * model.pipeline; ++rank)
    graph.ranks.push_back(TrainingProgram(model, options.tensor_flops, graph, numbers, rank)
                              .step()
                              .finish(rank, {section.source()}));
  return graph;
}

}  // namespace collsim::replay
