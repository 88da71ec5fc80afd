#pragma once

#include "traces/workloads/training_layers.hpp"

namespace collsim::replay {

// The communicators of a training step. Rank numbers vary fastest by tensor, then context, data and
// pipeline parallelism.
struct TrainingGroups {
  static constexpr std::uint32_t all = 0;
  using OfRank = std::array<std::uint32_t, TrainingCall::group_kinds>;  // by GroupKind

  explicit TrainingGroups(const TrainingSpec& spec);

  std::vector<Group> groups;
  std::vector<OfRank> of_rank;  // `all` where a group would have one member
};

}  // namespace collsim::replay
