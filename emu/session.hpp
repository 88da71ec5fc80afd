#pragma once

#include "emu/backend.hpp"
#include "emu/gpu/carriers.hpp"
#include "emu/launch/locality.hpp"
#include "emu/offload.hpp"
#include "emu/waiter.hpp"

namespace collsim::emu {

// One rank with everything open. All ranks make one together.
class Session {
 public:
  Session(const Setup& launch, Peers& job_peers);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Until the task ends. Throws a RunError that says who waits for whom if it stalls.
  void run(Task task) {
    start(std::move(task));
    wait();
  }
  // The same in parts, as for a non-blocking call. Nothing moves between them.
  void start(Task task);
  void test();
  void wait();
  void copy(const Span& source, const Span& target);
  // Frees the memory of the last point. All ranks call it together.
  void release_memory();

  const Setup& setup;
  Peers& peers;
  Waiter waiter;
  Layout layout;
  int ranks_on_host = 0;  // that share this machine's cores and memory
  int ranks_on_gpu = 0;
  std::string provider;
  std::string gpu_path;  // empty for a host job

  [[nodiscard]] Device* device() const { return device_.get(); }
  [[nodiscard]] Arena& arena() const { return *arena_; }
  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] Offload& offload() const { return *offload_; }

 private:
  void find_neighbours();
  std::size_t choose_near(const Locality& locality, const std::vector<std::string>& pci_addresses,
                          Prefer prefer);
  void connect(const Offer& offer);
  Backend::Means choose_carriers();
  bool ipc_works(Block& trial);

  std::vector<int> neighbours_;  // the ranks on this host, this one among them
  std::unique_ptr<Device> device_;
  std::unique_ptr<Endpoint> endpoint_;
  std::unique_ptr<Arena> arena_;
  std::unique_ptr<Messenger> messenger_;
  std::unique_ptr<Carrier> fabric_carrier_;
  std::unique_ptr<IpcCarrier> ipc_carrier_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Offload> offload_;
};

}  // namespace collsim::emu
