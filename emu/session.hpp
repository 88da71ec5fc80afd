#pragma once

#include "emu/backend.hpp"
#include "emu/fabric_collectives.hpp"
#include "emu/gpu/data_paths.hpp"
#include "emu/launch/locality.hpp"
#include "emu/progress_engine.hpp"
#include "models/base/errors.hpp"

namespace collsim::emu {

// One rank's endpoint, memory, GPU and back end. Construction is collective.
class Session {
 public:
  Session(const Setup& launch, Bootstrap& job_bootstrap);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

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
    if (progress.until(is_met)) return;
    throw RunError("stalls for {} s (--timeout):{}", setup.timeout.count(),
                   backend_->runtime().describe_waits());
  }
  void copy(const Span& source, const Span& target);
  // Collective. Frees the buffers of the last case.
  void release_memory();

  const Setup& setup;
  Bootstrap& bootstrap;
  ProgressEngine progress;
  Layout layout;
  int ranks_on_host = 0;  // ranks that share this machine's cores and memory
  int ranks_on_gpu = 0;
  std::string provider;
  std::string gpu_path;  // empty for a host job

  [[nodiscard]] GpuDevice* device() const { return device_.get(); }
  [[nodiscard]] Arena& arena() const { return *arena_; }
  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] FabricCollectives& collectives() const { return *collectives_; }

 private:
  void find_neighbours();
  std::size_t choose_near(const Locality& locality, const std::vector<std::string>& pci_addresses,
                          Prefer prefer);
  void connect(const ProviderInfo& provider_info);
  Backend::Resources choose_paths();
  bool ipc_works(Block& trial);

  std::vector<int> neighbours_;  // the ranks on this host, including the caller
  std::unique_ptr<GpuDevice> device_;
  std::unique_ptr<FabricEndpoint> endpoint_;
  std::unique_ptr<Arena> arena_;
  std::unique_ptr<FabricProtocol> protocol_;
  std::unique_ptr<DataPath> fabric_path_;
  std::unique_ptr<IpcPath> ipc_path_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<FabricCollectives> collectives_;
};

}  // namespace collsim::emu
