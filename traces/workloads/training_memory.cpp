#include "traces/workloads/training_memory.hpp"

#include <algorithm>
#include <cmath>

#include "traces/workloads/pipeline_schedule.hpp"

namespace collsim::replay {
namespace {

using Sharding = TrainingSpec::Sharding;

// Adam keeps a master weight and two moments, each in 32 bits.
constexpr double optimizer_bytes = 12;

double parameters_of(const TrainingSpec& spec, int stage, bool are_sharded) {
  const PipelineSchedule schedule(spec);
  double layers = 0;
  for (int chunk = stage; chunk < schedule.chunks(); chunk += spec.pipeline)
    layers += schedule.layers_in(chunk);
  const int ends = (stage == 0 ? 1 : 0) + (stage + 1 == spec.pipeline ? 1 : 0);
  const double dense = layers * spec.dense_parameters() + ends * spec.vocabulary_parameters();
  const double in_experts = layers * spec.expert_parameters();
  return are_sharded ? (dense + in_experts * spec.expert) / spec.replicas() : dense + in_experts;
}

// What a layer keeps of a microbatch for its backward pass: the input of each norm, product and
// activation function, and attention's operands. Fused attention keeps no scores.
double kept_by_layer(const TrainingSpec& spec) {
  const double value = spec.value_bytes;
  const double operand = spec.is_fp8 ? 1 : value;
  const double between_blocks = spec.hidden * (2 * value + operand * (1 + spec.top_k));
  const double attention = value * (2 * spec.query_width() + spec.key_value_width());
  const double feed_forward = value * spec.up_width() + operand * spec.inner_width();
  return spec.own_tokens() * between_blocks +
         spec.tokens() * (attention + spec.top_k * feed_forward);
}

double peak_activations(const TrainingSpec& spec, int stage) {
  const PipelineSchedule schedule(spec);
  const double input = spec.own_tokens() * spec.hidden * spec.value_bytes;
  const double per_layer = spec.recomputes ? input : kept_by_layer(spec);
  const auto kept_by = [&](std::int64_t pass, bool is_backward) {
    return per_layer * schedule.layers_in(schedule.pass(stage, pass, is_backward).chunk);
  };
  // The schedule repeats after a group, and the largest groups come first.
  const std::int64_t warmup = schedule.warmup(stage);
  const std::int64_t end = std::min(schedule.passes(), 3 * warmup + 1);
  double held = 0;
  double peak = 0;
  for (std::int64_t pass = 0; pass < end; ++pass) {
    held += kept_by(pass, false);
    peak = std::max(peak, held);
    if (pass >= warmup) held -= kept_by(pass - warmup, true);
  }
  const double logits =
      stage + 1 == spec.pipeline ? 4 * spec.tokens() * spec.vocabulary_width() : 0;
  return peak + logits + (spec.recomputes ? kept_by_layer(spec) : 0);
}

MemoryNeed need_of_stage(const TrainingSpec& spec, int stage) {
  const bool is_fully_sharded = spec.sharding == Sharding::full;
  const double held = spec.value_bytes * parameters_of(spec, stage, is_fully_sharded);
  // FSDP has the current layer and the next in full, and the current layer's gradients.
  const double gathered =
      is_fully_sharded && spec.replicas() > 1
          ? spec.value_bytes * (spec.dense_parameters() + spec.expert_parameters())
          : 0;
  return {held + 2 * gathered, held + gathered, optimizer_bytes * optimized_parameters(spec, stage),
          peak_activations(spec, stage)};
}

std::string in_gibibytes(double bytes) {
  const double gibibytes = bytes / 0x1p30;
  return gibibytes < 10 ? fmt::format("{:.3g} GiB", gibibytes)
                        : fmt::format("{:.1f} GiB", gibibytes);
}

// Each change that is open to the layout, made alone.
std::vector<std::pair<std::string, TrainingSpec>> leaner_specs(const TrainingSpec& spec) {
  std::vector<std::pair<std::string, TrainingSpec>> specs;
  const auto with = [&](std::string change) -> TrainingSpec& {
    return specs.emplace_back(std::move(change), spec).second;
  };
  if (spec.sharding == Sharding::none) with("shard_optimizer: true").sharding = Sharding::optimizer;
  with("fully_sharded: true").sharding = Sharding::full;
  with("recompute: full").recomputes = true;
  with("sequence_parallel: true").is_sequence_parallel = true;
  with("microbatch: 1").microbatch = 1;
  if (spec.heads % (2 * spec.tensor) == 0)
    with(fmt::format("tensor_parallel: {}", 2 * spec.tensor)).tensor *= 2;
  if (spec.sequence % (2 * spec.context) == 0)
    with(fmt::format("context_parallel: {}", 2 * spec.context)).context *= 2;
  if (2 * spec.pipeline * spec.virtual_stages <= spec.layers)
    with(fmt::format("pipeline_parallel: {}", 2 * spec.pipeline)).pipeline *= 2;
  if (spec.experts % (2 * spec.expert) == 0 && spec.replicas() % (2 * spec.expert) == 0)
    with(fmt::format("expert_parallel: {}", 2 * spec.expert)).expert *= 2;
  return specs;
}

std::string remedies_for(const TrainingSpec& spec, double need, double capacity) {
  std::vector<std::pair<double, std::string>> remedies;
  for (const auto& [change, leaner] : leaner_specs(spec)) {
    if (const double less = memory_need(leaner).total(); less < 0.98 * need)
      remedies.emplace_back(less, change);
  }
  std::ranges::sort(remedies);
  std::string text = remedies.empty() ? "" : "\n  With one change, it would need:";
  for (const auto& [less, change] : remedies)
    text += fmt::format("\n  {:>12}  {}{}", in_gibibytes(less), change,
                        less <= capacity ? " (fits)" : "");
  double state = 0;
  for (int stage = 0; stage < spec.pipeline; ++stage)
    state += (2 * spec.value_bytes + optimizer_bytes) * spec.ranks_per_stage() *
             parameters_of(spec, stage, true);
  if (state > capacity * spec.ranks())
    text += fmt::format("\n  However it is sharded, the model's state alone fills {:.0f} GPUs.",
                        std::ceil(state / capacity));
  return text;
}

}  // namespace

double optimized_parameters(const TrainingSpec& spec, int stage) {
  return parameters_of(spec, stage, spec.sharding != Sharding::none);
}

// Earlier stages hold more microbatches and no fewer layers, apart from those at the ends.
MemoryNeed memory_need(const TrainingSpec& spec) {
  MemoryNeed most;
  for (const int stage : {0, std::min(1, spec.pipeline - 1), spec.pipeline - 1}) {
    if (const MemoryNeed need = need_of_stage(spec, stage); need.total() > most.total())
      most = need;
  }
  return most;
}

void require_room(const TrainingSpec& spec, Bytes capacity, const std::string& source) {
  const MemoryNeed need = memory_need(spec);
  const auto room = static_cast<double>(capacity);
  if (need.total() <= room) return;
  throw UnfitLayout(
      "{}: the layout needs {} on its fullest GPU, but gpu.memory is {}.\n  Weights take {}, "
      "gradients {}, the optimiser {} and activations {}.{}\n  To simulate it anyway, set "
      "gpu.memory=unlimited.",
      source, in_gibibytes(need.total()), in_gibibytes(room), in_gibibytes(need.weights),
      in_gibibytes(need.gradients), in_gibibytes(need.optimizer), in_gibibytes(need.activations),
      remedies_for(spec, need.total(), room));
}

}  // namespace collsim::replay
