#pragma once

#include "traces/workloads/training_spec.hpp"

namespace collsim::replay {

// The one-forward-one-backward schedule, interleaved as in Narayanan and others, SC 2021.
//
// The model is cut into chunks, which are dealt to the stages in turn. Microbatches go through
// them in groups. A stage runs a few forward passes as its warm-up. In turn k it then runs forward
// pass k + warmup, if there is one, and backward pass k.
class PipelineSchedule {
 public:
  struct Pass {
    int chunk = 0;
    int microbatch = 0;
  };
  // Turns that repeat, away from the first and last microbatch. An iteration never waits for a
  // later iteration of another stage.
  struct SteadyLoop {
    std::int64_t first_turn = 0;
    std::int64_t turns = 0;  // in an iteration
    int iterations = 0;
  };

  explicit PipelineSchedule(const TrainingSpec& spec);

  [[nodiscard]] int chunks() const { return stages_ * virtual_stages_; }
  [[nodiscard]] int layers_in(int chunk) const;
  // Of a stage, in each direction.
  [[nodiscard]] std::int64_t passes() const {
    return std::int64_t{microbatches_} * virtual_stages_;
  }
  [[nodiscard]] std::int64_t warmup(int stage) const;
  [[nodiscard]] Pass pass(int stage, std::int64_t index, bool is_backward) const;
  [[nodiscard]] SteadyLoop steady_loop(int stage) const;

 private:
  [[nodiscard]] int largest_group() const { return group_size_ + (larger_groups_ > 0 ? 1 : 0); }

  int stages_;
  int virtual_stages_;
  int microbatches_;
  int layers_;
  bool has_vocabulary_;
  // The first `larger_groups_` have one microbatch more.
  int group_size_ = 1;
  int larger_groups_ = 0;
};

}  // namespace collsim::replay
