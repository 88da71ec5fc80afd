// Real runs of collectives: the library behind `collsim emu`.
#pragma once

#include "emu/emulation.hpp"
#include "sim/plan/job_matrix.hpp"

namespace collsim::plan {

struct EmuRequest {
  SystemRequest system{};  // only chooses algorithms, and gives nic.stripes
  AlgorithmRequest algorithms{};
  CallRequest calls{};
  Memory memory = Memory::host;
  emu::Setup setup{};  // its timing and overlap are taken from `calls`
};

struct EmuPlan {
  std::shared_ptr<const Cluster> cluster;
  std::shared_ptr<JobMatrix> matrix;
  Memory memory;
  emu::Setup setup;
  // These two are known only once the ranks have started.
  emu::JobInfo job{};
  std::vector<JobMatrix::Item> items{};

  // True if libfabric's provider runs the whole collective itself.
  [[nodiscard]] bool is_provider_offload(const Variant& variant) const {
    return std::ranges::count(job.offloads, variant.algorithm->name, &Algorithm::name) > 0;
  }
};

EmuPlan plan_emulation(const EmuRequest& request, const Diagnostics& diagnostics);
// Starts the ranks, or joins the launcher. Both callbacks run in the process of rank 0.
void emulate(EmuPlan& plan,
             const std::function<void(std::size_t item, const emu::Measurement&)>& on_measurement,
             const std::function<void()>& on_finish, const Diagnostics& diagnostics);

// The rest is shared with replays.
std::shared_ptr<const Cluster> open_emulated_cluster(SystemRequest request, Memory memory,
                                                     const Diagnostics& diagnostics);
void warn_of_launch(const emu::JobInfo& job, const Diagnostics& diagnostics);

}  // namespace collsim::plan
