#pragma once

#include <memory>
#include <string>
#include <vector>

#include "algorithms/core/layout.hpp"

struct hwloc_topology;

namespace collsim::emu {

// Where a rank sits on the machine that it runs on.
class Locality {
 public:
  // Binds the process to a core, unless the launcher has bound it or cores are short.
  Locality(int place, int ranks_on_host, bool may_be_bound);

  [[nodiscard]] bool cores_are_short() const { return cores_are_short_; }
  // A letter for each PCI address: whether that device is near this process.
  [[nodiscard]] std::string nearness(const std::vector<std::string>& pci_addresses) const;

 private:
  std::shared_ptr<hwloc_topology> topology_;
  bool cores_are_short_ = false;
};

// The device for the last of these ranks of a host, from the nearness of each. GPUs are spread
// first and near second; adapters the other way round.
enum class Prefer : std::uint8_t { unused, near };
std::size_t choose_device(const std::vector<std::string>& nearness_by_rank, Prefer prefer);

// From the node name of each rank.
Layout layout_of(const std::vector<std::string>& node_names);

void enter_network_namespace(const std::string& name);

// What the kernel and the process's cgroup still allow, in bytes.
std::uint64_t available_memory();

}  // namespace collsim::emu
