// What one rank computes and communicates in each kind of layer, for one microbatch.
#pragma once

#include "traces/workloads/training_spec.hpp"

namespace collsim::replay {

// A kind of collective call. Its place in a CallTable is its number.
struct TrainingCall {
  enum GroupKind : std::uint8_t { tensor, context, data, expert, expert_data };
  static constexpr std::size_t group_kinds = 5;

  GroupKind group = tensor;
  Operation operation = Operation::allreduce;
  double bytes = 0;        // for dispatch and combine, of one token
  bool is_routed = false;  // the bytes are for the experts' mean load, and scale with a rank's own

  auto operator<=>(const TrainingCall&) const = default;
};

class CallTable {
 public:
  std::size_t number_of(const TrainingCall& call);
  [[nodiscard]] const std::vector<TrainingCall>& calls() const { return calls_; }

 private:
  std::vector<TrainingCall> calls_;
};

// A computation, a collective, or both at once.
struct LayerStep {
  double seconds = 0;
  std::optional<std::size_t> call{};
  bool is_routed = false;  // the seconds scale with the load of the rank's experts
};

struct Layer {
  std::vector<LayerStep> forward{};
  std::vector<LayerStep> backward{};
  double dense_parameters = 0;
  double expert_parameters = 0;
};

struct TrainingLayers {
  TrainingLayers(const TrainingSpec& spec, const GpuModel& gpu, CallTable& calls);

  Layer embedding;
  Layer transformer;
  Layer output;
};

}  // namespace collsim::replay
