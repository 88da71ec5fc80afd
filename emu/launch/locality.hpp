#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/core/layout.hpp"

struct hwloc_topology;

namespace collsim::emu {

// Hardware threads, by their numbers in the operating system, in ascending order.
using Cpus = std::vector<unsigned>;

struct CpuBinding {
  std::optional<unsigned> cpu{};  // unset to leave the rank where the launcher put it
  bool shares_core = false;
  bool shares_cpu = false;
};
// Spreads the ranks that have the same affinity mask over its cores. `masks` has one for each rank
// of the machine, and `place` is the caller's index.
CpuBinding choose_cpu(const std::vector<Cpus>& cores, const std::vector<Cpus>& masks,
                      std::size_t place);

// A GPU or an adapter, of which either name may be empty.
struct DeviceName {
  std::string pci_address{};
  std::string os_name{};  // such as "mlx5_0" or "eth0"
};

// A rank's CPU binding, and its distance to PCI devices.
class Locality {
 public:
  Locality();

  // The process's affinity mask, as text for `bind`.
  [[nodiscard]] std::string mask() const;
  CpuBinding bind(const std::vector<std::string>& masks, std::size_t place);
  [[nodiscard]] int socket() const;

  // A digit for each device, which is lower the nearer the device is to `gpu`. If that is empty,
  // it is the distance to this process.
  [[nodiscard]] std::string distances(const std::vector<DeviceName>& devices,
                                      const DeviceName& gpu = {});

 private:
  std::shared_ptr<hwloc_topology> topology_;
  std::shared_ptr<hwloc_topology> with_devices_;
};

// Assigns a device to each rank in order, and returns the last rank's. GPUs prefer an unused device
// to a near one; adapters prefer a near one.
enum class Prefer : std::uint8_t { unused, near };
std::size_t choose_device(const std::vector<std::string>& distances_by_rank, Prefer prefer);

// Equal for all processes under one kernel, even in containers with host names of their own.
std::string machine_id();

Layout layout_of(const std::vector<std::string>& node_names);

void enter_network_namespace(const std::string& name);

// The bytes of memory that the kernel and the process's cgroup still allow.
std::uint64_t available_memory();

}  // namespace collsim::emu
