// A training step, as its workload file describes it.
#pragma once

#include "models/base/errors.hpp"
#include "traces/workloads/section.hpp"

namespace collsim::replay {

// The parallel degrees do not suit the model, the batch or the GPU. A study skips such a layout.
class UnfitLayout : public InputError {
 public:
  using InputError::InputError;
};

struct TrainingSpec {
  // What the data-parallel replicas divide among them.
  enum class Sharding : std::uint8_t { none, optimizer, full };

  // The model.
  int layers = 0;
  int hidden = 0;
  int feed_forward = 0;
  int heads = 0;
  int kv_heads = 0;
  int vocabulary = 0;
  bool is_gated = false;
  int experts = 1;
  int top_k = 1;
  int nodes_per_token = 0;  // 0 for no limit
  double skew = 0;
  // The step.
  int sequence = 0;
  int batch = 0;
  int microbatch = 1;
  bool is_fp8 = false;
  int value_bytes = 2;
  bool recomputes = false;
  std::optional<Time> layer_time{};
  // The layout.
  int tensor = 1;
  int context = 1;
  int data = 1;
  int pipeline = 1;
  int virtual_stages = 1;
  int expert = 1;
  bool is_sequence_parallel = true;
  bool overlaps_tensor = true;
  bool overlaps_data = true;
  Sharding sharding = Sharding::none;
  Bytes bucket = 0;

  // The ranks that hold the same dense weights.
  [[nodiscard]] int replicas() const { return context * data; }
  [[nodiscard]] int ranks_per_stage() const { return tensor * replicas(); }
  [[nodiscard]] int ranks() const { return ranks_per_stage() * pipeline; }
  [[nodiscard]] int microbatches() const { return batch / microbatch / data; }
  // The floating-point operations of the whole step, without recomputation.
  [[nodiscard]] double model_flops() const;

  // The rest is for one rank, and one microbatch.
  [[nodiscard]] double tokens() const { return 1.0 * microbatch * sequence / context; }
  [[nodiscard]] double activation_bytes() const { return tokens() * hidden * value_bytes; }
  // The tokens that the rank holds between two blocks of a layer.
  [[nodiscard]] double own_tokens() const { return tokens() / (is_sequence_parallel ? tensor : 1); }
  // Widths, in values for each token.
  [[nodiscard]] double query_width() const { return 1.0 * hidden / tensor; }
  [[nodiscard]] double key_value_width() const;
  [[nodiscard]] double inner_width() const { return 1.0 * feed_forward / tensor; }
  [[nodiscard]] double up_width() const { return inner_width() * (is_gated ? 2 : 1); }
  [[nodiscard]] double vocabulary_width() const { return 1.0 * vocabulary / tensor; }
  // The parameters of a layer, outside its experts and in them.
  [[nodiscard]] double dense_parameters() const;
  [[nodiscard]] double expert_parameters() const;
  // Of the embedding, and again of the output layer.
  [[nodiscard]] double vocabulary_parameters() const { return vocabulary_width() * hidden; }
};

const Names& training_keys();

// Throws an InputError, which is an UnfitLayout if other parallel degrees could mend it. With
// `ranks`, data parallelism takes what the other degrees leave of them.
TrainingSpec read_training_spec(const Section& section, std::optional<std::int64_t> ranks = {});

}  // namespace collsim::replay
