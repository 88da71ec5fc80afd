#pragma once

#include "emu/backend.hpp"
#include "emu/emulation.hpp"
#include "emu/fabric_collectives.hpp"
#include "emu/gpu/data_paths.hpp"
#include "emu/placement.hpp"
#include "models/base/errors.hpp"

namespace collsim::emu {

// One rank's endpoints, memory, GPU and back end. Construction is collective.
class Session {
 public:
  Session(const Setup& launch, Bootstrap& job_bootstrap);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // Runs the task to its end. If it stalls, throws a RunError that says who waits for whom.
  void run(Task task) {
    start(std::move(task));
    wait();
  }
  // `run` in parts, as MPI_Start, MPI_Test and MPI_Wait. There is no progress between the calls.
  void start(Task task);
  void test();
  void wait();
  template <class Condition>
  void wait_until(const Condition& is_met) {
    if (!progress.until(is_met)) throw_stall();
  }
  void copy(const Span& source, const Span& target);
  // Collective. Frees the buffers of the last case.
  void release_memory();
  // Collective. Afterwards, a rank may close its endpoints and exit.
  void finish();

  const Setup& setup;
  Bootstrap& bootstrap;
  ProgressEngine progress;
  Exchange exchange;
  JobInfo info;
  int ranks_on_host = 0;  // ranks that share this machine's cores and memory
  int ranks_on_gpu = 0;

  [[nodiscard]] GpuDevice* device() const { return device_.get(); }
  [[nodiscard]] Arena& arena() const { return *arena_; }
  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] FabricCollectives& collectives() const { return *collectives_; }

 private:
  DeviceName open_gpu(Placement& placement);
  bool poll_fabric();
  void choose_stripes();
  void watch_next_rank(const Placement& placement, bool on_one_host);
  void learn_bindings(const Placement& placement);
  void choose_gpu_paths(const Placement& placement);
  bool ipc_works(Block& trial, const std::vector<int>& neighbours);
  [[noreturn]] void throw_stall() const;

  // In this order, so that endpoints close before their buffers are freed.
  std::unique_ptr<GpuDevice> device_;
  std::unique_ptr<Arena> arena_;
  std::unique_ptr<Router> router_;
  std::unique_ptr<IpcPath> ipc_path_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<FabricCollectives> collectives_;
};

}  // namespace collsim::emu
