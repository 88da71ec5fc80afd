#include "traces/workloads/training_layers.hpp"

#include <algorithm>

namespace collsim::replay {
namespace {

// The values that a token's elementwise kernels read and write, for each value of their width.
struct MemoryPasses {
  double forward;
  double backward;
};
constexpr MemoryPasses norm_and_residual{5, 6};
constexpr MemoryPasses rotary_embedding{2, 2};
constexpr MemoryPasses activation_input{1, 2};
constexpr MemoryPasses activation_output{1, 1};
constexpr MemoryPasses permutation{4, 4};  // of the tokens to their experts, and back
constexpr MemoryPasses loss{4, 4};
constexpr MemoryPasses lookup{2, 4};

// A linear layer on one rank: `rows` tokens, each of which meets one of the `matrices`.
struct Linear {
  double rows;
  double inputs;
  double outputs;
  bool is_fp8;
  int matrices = 1;
};

// Builds a layer from its parts in forward order. The backward pass takes them in reverse.
class LayerBuilder {
 public:
  LayerBuilder(const TrainingSpec& spec, const GpuModel& gpu, CallTable& calls)
      : spec_(spec), gpu_(gpu), calls_(calls) {}

  Layer transformer() && {
    const double tokens = spec_.tokens();
    const double projected = spec_.query_width() + spec_.key_value_width();
    elementwise(norm_and_residual, spec_.own_tokens() * spec_.hidden);
    column_parallel({tokens, 1.0 * spec_.hidden, projected, spec_.is_fp8});
    elementwise(rotary_embedding, tokens * projected);
    attention();
    row_parallel({tokens, spec_.query_width(), 1.0 * spec_.hidden, spec_.is_fp8});
    elementwise(norm_and_residual, spec_.own_tokens() * spec_.hidden);
    if (spec_.experts > 1)
      elementwise(permutation, spec_.own_tokens() * spec_.hidden * spec_.top_k);
    exchange_tokens(Operation::dispatch, Operation::combine);
    feed_forward();
    exchange_tokens(Operation::combine, Operation::dispatch);
    return finish(spec_.dense_parameters(), spec_.expert_parameters());
  }

  Layer embedding() && {
    elementwise(lookup, spec_.tokens() * spec_.hidden);
    add_part({{0, reduction()}}, {{0, gather()}});
    return finish(spec_.vocabulary_parameters(), 0);
  }

  // The output layer stays in 16 bits.
  Layer output() && {
    if (spec_.vocabulary == 0) return {};
    column_parallel({spec_.tokens(), 1.0 * spec_.hidden, spec_.vocabulary_width(), false});
    elementwise(loss, spec_.tokens() * spec_.vocabulary_width());
    return finish(spec_.vocabulary_parameters(), 0);
  }

 private:
  using Steps = std::vector<LayerStep>;
  using Call = std::optional<std::size_t>;
  struct ProductTimes {
    double forward;
    double input_gradient;
    double weight_gradient;
  };

  void add_part(Steps forward, Steps backward) {
    for (Steps* steps : {&forward, &backward}) {
      for (LayerStep& step : *steps) step.is_routed = is_routed_;
    }
    layer_.forward.insert(layer_.forward.end(), forward.begin(), forward.end());
    layer_.backward.insert(layer_.backward.begin(), backward.begin(), backward.end());
  }

  // Joins computations that follow each other, so that each costs one event.
  static Steps joined(const Steps& steps) {
    Steps result;
    for (const LayerStep& step : steps) {
      if (!step.call && !result.empty() && !result.back().call &&
          result.back().is_routed == step.is_routed) {
        result.back().seconds += step.seconds;
      } else if (step.call || step.seconds > 0) {
        result.push_back(step);
      }
    }
    return result;
  }

  [[nodiscard]] Layer finish(double dense_parameters, double expert_parameters) const {
    return {joined(layer_.forward), joined(layer_.backward), dense_parameters, expert_parameters};
  }

  [[nodiscard]] double to_move(double bytes) const {
    return bytes / gpu_.memory_bandwidth.bytes_per_second;
  }

  void elementwise(MemoryPasses passes, double values) {
    const double one_pass = to_move(values * spec_.value_bytes);
    add_part({{passes.forward * one_pass}}, {{passes.backward * one_pass}});
  }

  // Narrow matrices fill the GPU less well. A product also moves its operands and its result once.
  // Weight gradients are added up in 32 bits, and an fp8 operand is first cast, as it is and
  // transposed.
  [[nodiscard]] ProductTimes times_of(const Linear& linear) const {
    const FlopRate rate = linear.is_fp8 ? gpu_.fp8_products.value_or(gpu_.products) : gpu_.products;
    const double narrowness =
        1 + gpu_.half_width / linear.inputs + gpu_.half_width / linear.outputs;
    const double arithmetic =
        2 * linear.rows * linear.inputs * linear.outputs * narrowness / rate.per_second;
    const double input = linear.rows * linear.inputs;
    const double output = linear.rows * linear.outputs;
    const double weights = linear.inputs * linear.outputs * linear.matrices;
    const double value = spec_.value_bytes;
    const double operand = linear.is_fp8 ? 1 : value;
    const double cast = linear.is_fp8 ? value + 2 : 0;
    return {arithmetic + to_move((operand + cast) * input + operand * weights + value * output),
            arithmetic + to_move((operand + cast) * output + operand * weights + value * input),
            arithmetic + to_move(operand * (input + output) + 8 * weights)};
  }

  // After a dispatch, a rank has a copy of a token for each of its experts.
  Call on_tensor_group(Operation operation) {
    if (spec_.tensor == 1) return {};
    const bool is_dispatched = is_routed_ && spec_.expert > 1;
    return calls_.number_of({TrainingCall::tensor, operation,
                             spec_.activation_bytes() * (is_dispatched ? spec_.top_k : 1),
                             is_dispatched});
  }
  Call gather() {
    return spec_.is_sequence_parallel ? on_tensor_group(Operation::allgather) : Call{};
  }
  Call reduction() {
    return on_tensor_group(spec_.is_sequence_parallel ? Operation::reduce_scatter
                                                      : Operation::allreduce);
  }

  // The part of a product that can run beside the gathering of its input or the scattering of its
  // result: all but that on the rank's own tokens.
  [[nodiscard]] double overlappable(double seconds) const {
    const bool overlaps = spec_.overlaps_tensor && spec_.is_sequence_parallel;
    return overlaps ? seconds * (spec_.tensor - 1) / spec_.tensor : 0;
  }
  Steps gather_then(double seconds) {
    return {{overlappable(seconds), gather()}, {seconds - overlappable(seconds)}};
  }

  // The input was kept scattered, so the weight gradient needs it gathered again.
  void column_parallel(const Linear& linear) {
    const auto [forward, input_gradient, weight_gradient] = times_of(linear);
    add_part(gather_then(forward),
             spec_.overlaps_tensor
                 ? Steps{{input_gradient, gather()}, {weight_gradient, reduction()}}
                 : Steps{{0, gather()}, {input_gradient + weight_gradient}, {0, reduction()}});
  }

  void row_parallel(const Linear& linear) {
    const auto [forward, input_gradient, weight_gradient] = times_of(linear);
    Steps backward = gather_then(input_gradient);
    backward.push_back({weight_gradient});
    add_part({{forward - overlappable(forward)}, {overlappable(forward), reduction()}}, backward);
  }

  // Ring attention: while a rank attends to one block of keys and values, it passes that block on.
  // Backward, the block's gradients travel with it.
  void attention() {
    const double flops = 2 * spec_.tokens() * spec_.sequence * spec_.query_width();
    const double block = flops / gpu_.attention.per_second / spec_.context;
    const double bytes = spec_.tokens() * spec_.key_value_width() * spec_.value_bytes;
    const auto ring = [&](double factor) {
      Steps steps(static_cast<std::size_t>(spec_.context), {factor * block});
      for (std::size_t step = 0; step + 1 < steps.size(); ++step)
        steps[step].call =
            calls_.number_of({TrainingCall::context, Operation::sendrecv, factor * bytes});
      return steps;
    };
    Steps forward = ring(1);
    add_part(std::move(forward), ring(2));
  }

  void feed_forward() {
    const double rows = spec_.tokens() * spec_.top_k;
    const int matrices = spec_.experts / spec_.expert;
    is_routed_ = spec_.experts > 1;
    column_parallel({rows, 1.0 * spec_.hidden, spec_.up_width(), spec_.is_fp8, matrices});
    elementwise(activation_input, rows * spec_.up_width());
    elementwise(activation_output, rows * spec_.inner_width());
    row_parallel({rows, spec_.inner_width(), 1.0 * spec_.hidden, spec_.is_fp8, matrices});
    is_routed_ = false;
  }

  // In fp8, a dispatch carries a 4-byte scale for every 128 values. A combine stays in 16 bits.
  void exchange_tokens(Operation forward, Operation backward) {
    if (spec_.expert == 1) return;
    const auto step = [&](Operation operation) {
      const bool is_fp8 = spec_.is_fp8 && operation == Operation::dispatch;
      const int bytes = is_fp8 ? spec_.hidden + (spec_.hidden + 127) / 128 * 4 : 0;
      return LayerStep{0,
                       calls_.number_of({TrainingCall::expert, operation,
                                         is_fp8 ? bytes : 1.0 * spec_.hidden * spec_.value_bytes})};
    };
    const LayerStep first = step(forward);
    add_part({first}, {step(backward)});
  }

  const TrainingSpec& spec_;
  const GpuModel& gpu_;
  CallTable& calls_;
  Layer layer_;
  bool is_routed_ = false;
};

// The measured time is divided among the steps as the modelled time is.
void scale_to(Time measured, Layer& layer) {
  double modelled = 0;
  for (const auto* steps : {&layer.forward, &layer.backward}) {
    for (const LayerStep& step : *steps) modelled += step.seconds;
  }
  for (auto* steps : {&layer.forward, &layer.backward}) {
    for (LayerStep& step : *steps) step.seconds *= to_seconds(measured) / modelled;
  }
}

}  // namespace

std::size_t CallTable::number_of(const TrainingCall& call) {
  auto found = std::ranges::find(calls_, call);
  if (found == calls_.end()) found = calls_.insert(found, call);
  return static_cast<std::size_t>(found - calls_.begin());
}

TrainingLayers::TrainingLayers(const TrainingSpec& spec, const GpuModel& gpu, CallTable& calls)
    : embedding(LayerBuilder(spec, gpu, calls).embedding()),
      transformer(LayerBuilder(spec, gpu, calls).transformer()),
      output(LayerBuilder(spec, gpu, calls).output()) {
  if (spec.layer_time) scale_to(*spec.layer_time, transformer);
  if (spec.recomputes)
    transformer.backward.insert(transformer.backward.begin(), transformer.forward.begin(),
                                transformer.forward.end());
}

}  // namespace collsim::replay
