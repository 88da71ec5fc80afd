#include "traces/workloads/training_spec.hpp"

#include <algorithm>

#include "algorithms/core/routing.hpp"

namespace collsim::replay {
namespace {

// The shapes are those that each model's authors published.
struct ModelPreset {
  std::string_view name;
  std::optional<std::int64_t> layers{};
  std::optional<std::int64_t> hidden{};
  std::optional<std::int64_t> sequence{};
  std::optional<std::int64_t> feed_forward{};
  std::optional<std::int64_t> heads{};
  std::optional<std::int64_t> kv_heads{};
  int vocabulary = 0;
  bool is_gated = false;
  int experts = 1;
};
constexpr auto model_presets = std::to_array<ModelPreset>({
    {"gpt3-175b", 96, 12288, 2048, {}, 96, {}, 51200},
    {"llama3.1-8b", 32, 4096, 8192, 14336, 32, 8, 128256, true},
    {"llama3.1-70b", 80, 8192, 8192, 28672, 64, 8, 128256, true},
    {"llama3.1-405b", 126, 16384, 8192, 53248, 128, 8, 128256, true},
    {"mixtral-8x7b", 32, 4096, 4096, 14336, 32, 8, 32000, true, 8},
    {"mixtral-8x22b", 56, 6144, 4096, 16384, 48, 8, 32768, true, 8},
});

ModelPreset preset_in(const Section& section) {
  if (section.find("model") == nullptr) return {};
  Names names;
  for (const ModelPreset& preset : model_presets) names.push_back(preset.name);
  return model_presets.at(section.choice("model", names, 0));
}

class SpecReader {
 public:
  explicit SpecReader(const Section& section) : section_(section) {}

  TrainingSpec read(std::optional<std::int64_t> ranks) && {
    read_model();
    read_step();
    read_layout(ranks);
    check_layout();
    if (spec_.expert > 1) check_routing();
    return spec_;
  }

 private:
  [[nodiscard]] int count(std::string_view name, std::optional<std::int64_t> default_value = 1,
                          std::int64_t least = 1) const {
    return static_cast<int>(section_.integer(name, default_value, least));
  }
  void require_fit(bool holds, std::string_view name, std::string_view but) const {
    try {
      section_.require(holds, name, but);
    } catch (const InputError& error) {
      throw UnfitLayout("{}", error.what());
    }
  }
  // The first of the two keys that the file has.
  [[nodiscard]] std::string_view either(std::string_view name, std::string_view other) const {
    return section_.find(name) != nullptr ? name : other;
  }

  void read_model() {
    spec_.layers = count("layers", preset_.layers);
    spec_.hidden = count("hidden", preset_.hidden);
    spec_.feed_forward = count("feed_forward", preset_.feed_forward.value_or(4 * spec_.hidden));
    spec_.heads = count("heads", preset_.heads.value_or(std::max(1, spec_.hidden / 128)));
    spec_.kv_heads = count("kv_heads", preset_.kv_heads.value_or(spec_.heads));
    spec_.vocabulary = count("vocabulary", preset_.vocabulary, 0);
    spec_.is_gated = section_.flag("gated", preset_.is_gated);
    spec_.experts = count("experts", preset_.experts);
    spec_.top_k = count("top_k", std::min(2, spec_.experts));
    spec_.nodes_per_token = count("nodes_per_token", 0);
    spec_.skew = section_.fraction("skew");
    section_.require(spec_.heads <= spec_.hidden, either("heads", "hidden"),
                     "but there cannot be more heads than hidden values");
    section_.require(
        spec_.heads % spec_.kv_heads == 0, either("kv_heads", "heads"),
        fmt::format("but {} heads are no multiple of {} kv_heads", spec_.heads, spec_.kv_heads));
    section_.require(spec_.top_k <= spec_.experts, "top_k", "which is more than there are experts");
    // The loads differ most if all tokens pick the same experts.
    section_.require(
        spec_.skew * spec_.skew <= 1.0 * spec_.experts / spec_.top_k - 1, "skew",
        fmt::format("which is more than tokens that pick {} of {} can cause", spec_.top_k,
                    counted(static_cast<std::size_t>(spec_.experts), "expert")));
  }

  void read_step() {
    spec_.sequence = count("sequence", preset_.sequence);
    spec_.batch = count("batch", std::nullopt);
    spec_.microbatch = count("microbatch");
    spec_.is_fp8 = section_.choice("precision", {"bf16", "fp16", "fp8"}, 0) == 2;
    spec_.value_bytes = count("bytes_per_value", 2);
    spec_.recomputes = section_.choice("recompute", {"none", "full"}, 0) == 1;
    spec_.layer_time = section_.time("layer_time");
    section_.require(spec_.layer_time != Time{}, "layer_time", "but must be more than that");
  }

  void read_layout(std::optional<std::int64_t> ranks) {
    using enum TrainingSpec::Sharding;
    spec_.tensor = count("tensor_parallel");
    spec_.context = count("context_parallel");
    spec_.pipeline = count("pipeline_parallel");
    spec_.virtual_stages = count("virtual_stages");
    spec_.expert = count("expert_parallel");
    spec_.data = ranks ? data_parallel_for(*ranks) : count("data_parallel");
    if (const double all = 1.0 * spec_.tensor * spec_.context * spec_.data * spec_.pipeline;
        all > max_ranks_in_job)
      throw InputError("{}: {:.0f} ranks pass the limit of {}.", section_.source(), all,
                       max_ranks_in_job);
    spec_.is_sequence_parallel = section_.flag("sequence_parallel", true);
    spec_.overlaps_tensor = section_.flag("tensor_overlap", true);
    spec_.overlaps_data = section_.flag("overlap", true);
    if (section_.flag("shard_optimizer", false)) spec_.sharding = optimizer;
    if (section_.flag("fully_sharded", false)) spec_.sharding = full;
    // Megatron's default, in parameters. FSDP gathers one layer at a time.
    const Bytes parameters =
        spec_.sharding == full
            ? 0
            : Bytes{1'000'000} * static_cast<Bytes>(std::max(40, spec_.replicas()));
    spec_.bucket = section_.size("bucket", parameters * static_cast<Bytes>(spec_.value_bytes));
  }

  [[nodiscard]] int data_parallel_for(std::int64_t ranks) const {
    const double others = 1.0 * spec_.tensor * spec_.context * spec_.pipeline;
    if (others > static_cast<double>(ranks) || ranks % static_cast<std::int64_t>(others) != 0) {
      throw UnfitLayout(
          "{}: tensor, context and pipeline parallelism take {:.0f} ranks, which do not divide {}.",
          section_.source(), others, ranks);
    }
    return static_cast<int>(ranks / static_cast<std::int64_t>(others));
  }

  void check_layout() const {
    const std::int64_t at_once = std::int64_t{spec_.microbatch} * spec_.data;
    require_fit(spec_.batch % at_once == 0, "batch",
                fmt::format("which is no multiple of microbatch times data_parallel, {}", at_once));
    // The embedding and the output layer can each fill a virtual stage.
    require_fit(std::int64_t{spec_.pipeline} * spec_.virtual_stages <=
                    spec_.layers + (spec_.vocabulary > 0 ? 2 : 0),
                spec_.virtual_stages > 1 ? "virtual_stages" : "pipeline_parallel",
                fmt::format("which makes more stages than there are layers, {}", spec_.layers));
    require_fit(spec_.virtual_stages == 1 || spec_.pipeline > 1, "virtual_stages",
                "but there is no pipeline_parallel to interleave");
    // A file that does not count its heads may have any width.
    const bool counts_heads = preset_.heads || section_.find("heads") != nullptr;
    require_fit(!counts_heads || spec_.heads % spec_.tensor == 0, "tensor_parallel",
                fmt::format("which does not divide the {} heads", spec_.heads));
    require_fit(spec_.sequence % spec_.context == 0, "context_parallel",
                fmt::format("which does not divide the sequence of {}", spec_.sequence));
    require_fit(spec_.replicas() % spec_.expert == 0, "expert_parallel",
                spec_.context == 1 ? "which does not divide data_parallel"
                                   : "which does not divide data_parallel times context_parallel");
    require_fit(spec_.experts % spec_.expert == 0, "expert_parallel",
                fmt::format("which does not divide experts, {}", spec_.experts));
    require_fit(spec_.is_sequence_parallel || spec_.tensor == 1 || spec_.expert == 1,
                "sequence_parallel", "but tensor and expert parallelism together need it");
  }

  void check_routing() const {
    section_.require(spec_.experts <= max_experts, "experts",
                     fmt::format("which passes the limit of {}", max_experts));
    section_.require(spec_.top_k <= max_top_k, "top_k",
                     fmt::format("which passes the limit of {}", max_top_k));
    section_.require(spec_.own_tokens() <= max_tokens, either("microbatch", "sequence"),
                     fmt::format("so a rank's tokens pass the limit of {}", max_tokens));
  }

  const Section& section_;
  ModelPreset preset_ = preset_in(section_);
  TrainingSpec spec_;
};

}  // namespace

// With fewer key and value heads than ranks, each rank has a copy of one.
double TrainingSpec::key_value_width() const {
  const double own_heads = 1.0 * kv_heads / tensor;
  return 2.0 * hidden / heads * (kv_heads < heads ? std::max(own_heads, 1.0) : own_heads);
}

double TrainingSpec::dense_parameters() const {
  return hidden *
         (2 * query_width() + key_value_width() + (experts == 1 ? up_width() + inner_width() : 0));
}

double TrainingSpec::expert_parameters() const {
  return experts == 1 ? 0 : hidden * (up_width() + inner_width()) * experts / expert;
}

// A token costs 6 operations for each weight that it meets. Causal attention looks at half of the
// sequence on average.
double TrainingSpec::model_flops() const {
  const double attention = 2.0 * hidden * (1 + 1.0 * kv_heads / heads);
  const double block = (is_gated ? 3.0 : 2.0) * feed_forward * top_k;
  return 6.0 * batch * sequence * hidden * (layers * (attention + block + sequence) + vocabulary);
}

const Names& training_keys() {
  static const Names keys = words_of(
      "model layers hidden feed_forward heads kv_heads vocabulary gated experts top_k "
      "nodes_per_token skew sequence batch microbatch precision bytes_per_value recompute "
      "layer_time tensor_parallel context_parallel data_parallel pipeline_parallel virtual_stages "
      "expert_parallel sequence_parallel tensor_overlap overlap shard_optimizer fully_sharded "
      "bucket");
  return keys;
}

TrainingSpec read_training_spec(const Section& section, std::optional<std::int64_t> ranks) {
  return SpecReader(section).read(ranks);
}

}  // namespace collsim::replay
