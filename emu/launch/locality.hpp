#pragma once

#include <memory>
#include <string>
#include <vector>

#include "algorithms/core/layout.hpp"

struct hwloc_topology;

namespace collsim::emu {

// A rank's CPU binding, and its distance to PCI devices.
class Locality {
 public:
  // Binds the process to a core, unless it is already bound or cores are oversubscribed.
  Locality(int place, int ranks_on_host, bool may_be_bound);

  [[nodiscard]] bool is_oversubscribed() const { return cores_are_short_; }
  // One character for each PCI address: 'n' if the device is near this process, else 'f'.
  [[nodiscard]] std::string nearness(const std::vector<std::string>& pci_addresses) const;

 private:
  std::shared_ptr<hwloc_topology> topology_;
  bool cores_are_short_ = false;
};

// Assigns a device to each rank in order, and returns the last rank's. GPUs prefer an unused device
// to a near one; adapters prefer a near one.
enum class Prefer : std::uint8_t { unused, near };
std::size_t choose_device(const std::vector<std::string>& nearness_by_rank, Prefer prefer);

Layout layout_of(const std::vector<std::string>& node_names);

void enter_network_namespace(const std::string& name);

// The bytes of memory that the kernel and the process's cgroup still allow.
std::uint64_t available_memory();

}  // namespace collsim::emu
