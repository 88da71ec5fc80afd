#include "traces/workloads/pipeline_schedule.hpp"

#include <algorithm>

namespace collsim::replay {

PipelineSchedule::PipelineSchedule(const TrainingSpec& spec)
    : stages_(spec.pipeline),
      virtual_stages_(spec.virtual_stages),
      microbatches_(spec.microbatches()),
      layers_(spec.layers),
      has_vocabulary_(spec.vocabulary > 0) {
  if (virtual_stages_ == 1) return;
  // A group needs a microbatch for each stage to fill the pipeline, so a remainder joins the
  // others.
  const int groups = std::max(1, microbatches_ / stages_);
  group_size_ = microbatches_ / groups;
  larger_groups_ = microbatches_ % groups;
}

// If the layers do not divide, the chunks that also hold the output layer or the embedding are the
// first to get one fewer, and then the later chunks.
int PipelineSchedule::layers_in(int chunk) const {
  int place = chunks() - 1 - chunk;
  if (has_vocabulary_ && place > 0) place = chunk == 0 ? 1 : place + 1;
  return (layers_ + place) / chunks();
}

std::int64_t PipelineSchedule::warmup(int stage) const {
  const std::int64_t later_stages = stages_ - 1 - stage;
  return std::min(passes(), virtual_stages_ == 1
                                ? later_stages
                                : 2 * later_stages + (virtual_stages_ - 1L) * largest_group());
}

PipelineSchedule::Pass PipelineSchedule::pass(int stage, std::int64_t index,
                                              bool is_backward) const {
  const std::int64_t in_larger = std::int64_t{larger_groups_} * (group_size_ + 1);
  const bool is_in_larger = index < in_larger * virtual_stages_;
  const std::int64_t size = group_size_ + (is_in_larger ? 1 : 0);
  if (!is_in_larger) index -= in_larger * virtual_stages_;
  const auto visit = static_cast<int>(index / size % virtual_stages_);
  return {(is_backward ? virtual_stages_ - 1 - visit : visit) * stages_ + stage,
          static_cast<int>((is_in_larger ? 0 : in_larger) +
                           index / (size * virtual_stages_) * size + index % size)};
}

// When interleaved, the first stage waits for later turns of the last. Each stage therefore starts
// its iterations one turn after the stage before it.
PipelineSchedule::SteadyLoop PipelineSchedule::steady_loop(int stage) const {
  const std::int64_t turns = std::int64_t{group_size_} * virtual_stages_;
  const std::int64_t start = std::max(turns, larger_groups_ * (turns + virtual_stages_));
  const std::int64_t spare = passes() - start - std::max(turns + stages_, warmup(0));
  if (spare < turns) return {};
  return {start + (virtual_stages_ > 1 ? stage : 0), turns, static_cast<int>(spare / turns)};
}

}  // namespace collsim::replay
