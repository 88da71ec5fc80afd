#pragma once

#include "traces/workloads/pipeline_schedule.hpp"
#include "traces/workloads/training_layers.hpp"

namespace collsim::replay {

// All that the ranks of a training step do, whichever back end plays it.
class TrainingProgram {
 public:
  // Consecutive layers whose weights are gathered together, and whose gradients are reduced so.
  struct Bucket {
    const Layer* layer = nullptr;
    int layers = 0;
    std::vector<std::size_t> weight_calls{};
    std::vector<std::size_t> gradient_calls{};
  };
  struct Stage {
    std::vector<std::uint64_t> call_counts;  // of one rank in the step, by call
    double layer_seconds = 0;
    double optimizer_seconds = 0;
  };

  TrainingProgram(const TrainingSpec& training, const GpuModel& gpu, std::uint64_t routing_seed);
  TrainingProgram(const TrainingProgram&) = delete;
  TrainingProgram& operator=(const TrainingProgram&) = delete;

  [[nodiscard]] const std::vector<TrainingCall>& calls() const { return calls_.calls(); }
  [[nodiscard]] const std::vector<Bucket>& buckets_of(int chunk) const {
    return chunks_[static_cast<std::size_t>(chunk)];
  }
  [[nodiscard]] const Stage& stage(int number) const {
    return stages_[static_cast<std::size_t>(number)];
  }
  // The send or receive of a pass. An emulation tells messages apart by their addresses.
  [[nodiscard]] const TraceOp& message(TraceOp::Kind kind, std::int64_t pass,
                                       bool is_backward) const;

  const TrainingSpec spec;
  const PipelineSchedule schedule{spec};
  const double overlap_efficiency;
  const RoutingSpec routing;

 private:
  Bucket bucket_of(const Layer& layer, int layers);
  std::vector<Bucket> fill_buckets(int chunk);
  [[nodiscard]] Stage count_work(int stage, const GpuModel& gpu) const;

  CallTable calls_;
  TrainingLayers layers_;
  std::vector<std::vector<Bucket>> chunks_;
  std::vector<Stage> stages_;
  std::vector<TraceOp> messages_;
};

std::unique_ptr<Replayer> start_training(const TrainingProgram& program, ReplayContext context);

}  // namespace collsim::replay
