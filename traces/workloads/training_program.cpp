#include "traces/workloads/training_program.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/core/routing.hpp"
#include "traces/workloads/training_memory.hpp"

namespace collsim::replay {

TrainingProgram::TrainingProgram(const TrainingSpec& training, const GpuModel& gpu,
                                 std::uint64_t routing_seed)
    : spec(training),
      overlap_efficiency(gpu.overlap_efficiency),
      routing{
          .tokens = static_cast<int>(std::ceil(std::min<double>(spec.own_tokens(), max_tokens))),
          .experts = spec.experts,
          .top_k = spec.top_k,
          .max_nodes = spec.nodes_per_token,
          .skew = spec.skew,
          .seed = routing_seed},
      layers_(spec, gpu, calls_) {
  for (int chunk = 0; chunk < schedule.chunks(); ++chunk) chunks_.push_back(fill_buckets(chunk));
  for (int stage = 0; stage < spec.pipeline; ++stage) stages_.push_back(count_work(stage, gpu));
  const auto bytes =
      static_cast<Bytes>(std::ceil(spec.own_tokens() * spec.hidden * spec.value_bytes));
  for (std::int64_t pass = 0; spec.pipeline > 1 && pass < 2 * schedule.passes(); ++pass) {
    // Two stages exchange activations and gradients both ways, so the direction is the tag.
    for (const TraceOp::Kind kind : {TraceOp::send, TraceOp::receive})
      messages_.push_back(
          {.amount = bytes, .tag = static_cast<std::uint64_t>(pass % 2), .kind = kind});
  }
}

const TraceOp& TrainingProgram::message(TraceOp::Kind kind, std::int64_t pass,
                                        bool is_backward) const {
  return messages_[static_cast<std::size_t>(4 * pass + (is_backward ? 2 : 0) + kind)];
}

TrainingProgram::Bucket TrainingProgram::bucket_of(const Layer& layer, int layers) {
  Bucket bucket{&layer, layers};
  const bool is_sharded = spec.sharding != TrainingSpec::Sharding::none;
  const auto add_calls = [&](TrainingCall::GroupKind group, int ranks, double parameters) {
    const double bytes = parameters * layers * spec.value_bytes;
    if (ranks == 1 || bytes == 0) return;
    bucket.gradient_calls.push_back(calls_.number_of(
        {group, is_sharded ? Operation::reduce_scatter : Operation::allreduce, bytes}));
    if (is_sharded)
      bucket.weight_calls.push_back(calls_.number_of({group, Operation::allgather, bytes}));
  };
  add_calls(TrainingCall::data, spec.replicas(), layer.dense_parameters);
  add_calls(TrainingCall::expert_data, spec.replicas() / spec.expert, layer.expert_parameters);
  return bucket;
}

// Buckets fill in the order of the backward pass, so the first layers have the remainder.
std::vector<TrainingProgram::Bucket> TrainingProgram::fill_buckets(int chunk) {
  const Layer& layer = layers_.transformer;
  const double layer_bytes = (layer.dense_parameters + layer.expert_parameters) * spec.value_bytes;
  const auto per_bucket = static_cast<int>(std::clamp(
      std::ceil(static_cast<double>(spec.bucket) / layer_bytes), 1.0, 1.0 * spec.layers));
  std::vector<Bucket> buckets;
  if (spec.vocabulary > 0 && chunk == 0) buckets.push_back(bucket_of(layers_.embedding, 1));
  for (int left = schedule.layers_in(chunk); left > 0; left -= buckets.back().layers)
    buckets.push_back(bucket_of(layer, (left - 1) % per_bucket + 1));
  if (spec.vocabulary > 0 && chunk + 1 == schedule.chunks())
    buckets.push_back(bucket_of(layers_.output, 1));
  return buckets;
}

TrainingProgram::Stage TrainingProgram::count_work(int stage, const GpuModel& gpu) const {
  // An update reads the gradient twice, for its norm first. It reads and writes 12 bytes of state,
  // and writes the weight.
  const double update_bytes = 3.0 * spec.value_bytes + 2 * 12;
  Stage work{.call_counts = std::vector<std::uint64_t>(calls().size()),
             .optimizer_seconds = update_bytes * optimized_parameters(spec, stage) /
                                  gpu.memory_bandwidth.bytes_per_second};
  const auto microbatches = static_cast<std::uint64_t>(spec.microbatches());
  const bool is_fully_sharded = spec.sharding == TrainingSpec::Sharding::full;
  const auto add_steps = [&](const std::vector<LayerStep>& steps, int layers) {
    const std::uint64_t times = microbatches * static_cast<std::uint64_t>(layers);
    for (const LayerStep& step : steps) {
      work.layer_seconds += step.seconds * static_cast<double>(times);
      if (step.call) work.call_counts[*step.call] += times;
    }
  };
  for (int chunk = stage; chunk < schedule.chunks(); chunk += spec.pipeline) {
    for (const Bucket& bucket : buckets_of(chunk)) {
      add_steps(bucket.layer->forward, bucket.layers);
      add_steps(bucket.layer->backward, bucket.layers);
      for (const std::size_t call : bucket.weight_calls)
        work.call_counts[call] += is_fully_sharded ? 2 * microbatches : 1;
      for (const std::size_t call : bucket.gradient_calls)
        work.call_counts[call] += is_fully_sharded ? microbatches : 1;
    }
  }
  return work;
}

}  // namespace collsim::replay
