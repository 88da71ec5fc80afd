// The memory that a training step needs on a GPU.
#pragma once

#include "traces/workloads/training_spec.hpp"

namespace collsim::replay {

// In bytes. It leaves out the libraries' buffers and the allocator's slack.
struct MemoryNeed {
  double weights = 0;
  double gradients = 0;
  double optimizer = 0;
  double activations = 0;

  [[nodiscard]] double total() const { return weights + gradients + optimizer + activations; }
};

// Of the fullest GPU.
MemoryNeed memory_need(const TrainingSpec& spec);

// The parameters whose optimiser state a rank of the stage holds, and so updates.
double optimized_parameters(const TrainingSpec& spec, int stage);

// Throws an UnfitLayout that begins with `source`, and says what would help.
void require_room(const TrainingSpec& spec, Bytes capacity, const std::string& source);

}  // namespace collsim::replay
