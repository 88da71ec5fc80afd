// One step of training a transformer, laid out as Megatron-LM does.
#include <algorithm>

#include "traces/workloads/training_memory.hpp"
#include "traces/workloads/training_program.hpp"

namespace collsim::replay {
namespace {

class TrainingStep final : public Workload {
 public:
  TrainingStep(const TrainingSpec& spec, const GpuModel& gpu, std::uint64_t seed)
      : program_(spec, gpu, seed) {
    const bool uses_rate = gpu.is_flat && !spec.layer_time;
    traits_ = {.ranks = spec.ranks(),
               .steps = static_cast<std::uint64_t>(2 * program_.schedule.passes() * spec.ranks()),
               .ranks_per_group = spec.tensor,
               .has_copies = true,
               .flop_rate = uses_rate ? std::optional(gpu.products) : std::nullopt,
               .training = TrainingFigures{.tokens = 1.0 * spec.batch * spec.sequence,
                                           .model_flops = spec.model_flops(),
                                           .peak = spec.is_fp8 ? gpu.fp8_peak : gpu.peak,
                                           .memory_bytes = memory_need(spec).total(),
                                           .capacity = gpu.capacity,
                                           .tensor = spec.tensor,
                                           .context = spec.context,
                                           .data = spec.data,
                                           .pipeline = spec.pipeline}};
  }

  [[nodiscard]] Traits traits() const override { return traits_; }
  [[nodiscard]] std::unique_ptr<Replayer> start(ReplayContext context) const override {
    return start_training(program_, std::move(context));
  }

 private:
  TrainingProgram program_;
  Traits traits_;
};

// A study's keys replace the file's. Unless it gives data_parallel, the job keeps its ranks, or
// fills the nodes that the study gives.
TrainingSpec spec_for_study(const Section& section, std::vector<YamlKey> keys,
                            const std::string& prefix, const ReadOptions& options) {
  std::optional<std::int64_t> ranks =
      options.training_ranks ? *options.training_ranks : read_training_spec(section).ranks();
  for (YamlKey given : options.training_keys) {
    if (given.key == "data_parallel") ranks.reset();
    static const Names keep_layer = words_of(
        "layers vocabulary batch recompute layer_time data_parallel pipeline_parallel "
        "virtual_stages tensor_overlap overlap shard_optimizer fully_sharded bucket skew "
        "nodes_per_token");
    section.require(
        std::ranges::count(keep_layer, given.key) > 0 || section.find("layer_time") == nullptr,
        "layer_time",
        fmt::format("which holds for only one {}, but {} varies that", given.key, given.source));
    given.key.insert(0, prefix);
    std::erase_if(keys, [&](const YamlKey& key) { return key.key == given.key; });
    keys.push_back(std::move(given));
  }
  return read_training_spec({keys, prefix, training_keys()}, ranks);
}

void require_within_limits(const Section& section, const TrainingSpec& spec, ReadOptions& options) {
  // One data-parallel copy is enough if the run is folded, but a failure of that must stay bounded.
  const double steps_of_layer =
      4 + (spec.tensor > 1 ? 4 : 0) + (spec.expert > 1 ? 4 : 0) + 2.0 * (spec.context - 1);
  const double layers = 1.0 * spec.ranks_per_stage() * spec.layers * spec.microbatches();
  const double weights =
      std::max(spec.dense_parameters() + spec.expert_parameters(), spec.vocabulary_parameters());
  section.require_within_limits(
      spec.ranks(), layers * steps_of_layer / spec.data,
      std::max(spec.activation_bytes() * spec.top_k, weights * spec.value_bytes), options);
}

// A time for the forward pass alone is an easy mistake.
void require_possible_layer_time(const Section& section, TrainingSpec spec, const GpuModel& gpu) {
  const FlopRate peak = spec.is_fp8 ? gpu.fp8_peak : gpu.peak;
  if (!spec.layer_time || peak.per_second == 0) return;
  spec.layers = 1;
  spec.vocabulary = 0;
  spec.batch = spec.microbatch;
  const double seconds = spec.model_flops() / (spec.tensor * spec.context) / peak.per_second;
  section.require(
      to_seconds(*spec.layer_time) >= seconds, "layer_time",
      fmt::format("but the forward and backward passes of a layer take {:.6g}ms at the GPU's peak",
                  seconds * 1e3));
}

}  // namespace

std::unique_ptr<Workload> make_training_step(const std::vector<YamlKey>& keys,
                                             const std::string& prefix, ReadOptions& options) {
  const Section section(keys, prefix, training_keys());
  const TrainingSpec spec = options.training_keys.empty()
                                ? read_training_spec(section)
                                : spec_for_study(section, keys, prefix, options);
  const GpuModel gpu = options.gpu ? options.gpu() : GpuModel::at_flat_rate(options.tensor_flops);
  require_within_limits(section, spec, options);
  if (spec.is_fp8 && !gpu.fp8_products)
    throw UnfitLayout("{}: precision is fp8, but the system's gpu.peak.fp8_flops is none.",
                      section.source());
  require_possible_layer_time(section, spec, gpu);
  if (gpu.capacity) require_room(spec, *gpu.capacity, section.source());
  return std::make_unique<TrainingStep>(spec, gpu, options.seed);
}

}  // namespace collsim::replay
