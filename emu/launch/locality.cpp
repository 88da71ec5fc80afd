#include "emu/launch/locality.hpp"

#include <fcntl.h>
#include <hwloc.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"

namespace collsim::emu {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Bitmap binding_of_process(hwloc_topology_t topology) {
  Bitmap cpus(hwloc_bitmap_dup(hwloc_topology_get_allowed_cpuset(topology)), hwloc_bitmap_free);
  hwloc_get_cpubind(topology, cpus.get(), HWLOC_CPUBIND_PROCESS);
  return cpus;
}

std::shared_ptr<hwloc_topology> load_topology(hwloc_type_filter_e devices) {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) throw std::bad_alloc();
  std::shared_ptr<hwloc_topology> owner(topology, hwloc_topology_destroy);
  hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, devices);
  if (hwloc_topology_load(topology) != 0)
    throw RunError("cannot learn this machine's topology from hwloc");
  return owner;
}

}  // namespace

Locality::Locality(int place, int ranks_on_host, bool may_be_bound)
    : topology_(load_topology(HWLOC_TYPE_FILTER_KEEP_NONE)) {
  hwloc_topology_t topology = topology_.get();
  const Bitmap own = binding_of_process(topology);
  hwloc_const_cpuset_t allowed = hwloc_topology_get_allowed_cpuset(topology);
  const bool is_bound = may_be_bound && hwloc_bitmap_isincluded(allowed, own.get()) == 0;
  cores_are_short_ = ranks_on_host > hwloc_bitmap_weight(is_bound ? allowed : own.get());
  if (is_bound || cores_are_short_) return;

  // Spread the ranks evenly over the CPUs that the launch may use, as under taskset.
  hwloc_topology_restrict(topology, own.get(), 0);
  std::vector<hwloc_cpuset_t> shares(static_cast<std::size_t>(ranks_on_host));
  hwloc_obj_t root = hwloc_get_root_obj(topology);
  if (hwloc_distrib(topology, &root, 1, shares.data(), static_cast<unsigned>(ranks_on_host),
                    INT_MAX, 0) != 0)
    return;
  hwloc_cpuset_t share = shares[static_cast<std::size_t>(place)];
  hwloc_bitmap_singlify(share);
  hwloc_set_cpubind(topology, share, HWLOC_CPUBIND_PROCESS);
  std::ranges::for_each(shares, hwloc_bitmap_free);
}

std::string Locality::nearness(const std::vector<std::string>& pci_addresses) const {
  if (pci_addresses.size() == 1) return "n";
  // PCI discovery is slow, so it is done only when there are devices to choose among.
  const auto topology = load_topology(HWLOC_TYPE_FILTER_KEEP_ALL);
  const Bitmap own = binding_of_process(topology_.get());
  std::string flags;
  for (const std::string& address : pci_addresses) {
    hwloc_obj_t device = hwloc_get_pcidev_by_busidstring(topology.get(), address.c_str());
    const bool is_near =
        device != nullptr &&
        hwloc_bitmap_intersects(hwloc_get_non_io_ancestor_obj(topology.get(), device)->cpuset,
                                own.get()) != 0;
    flags += is_near ? 'n' : 'f';
  }
  return flags;
}

std::size_t choose_device(const std::vector<std::string>& nearness_by_rank, Prefer prefer) {
  std::map<std::size_t, int> users;
  std::size_t chosen = 0;
  for (const std::string& nearness : nearness_by_rank) {
    const auto penalty = [&](std::size_t device) {
      const int far = nearness[device] == 'n' ? 0 : 1;
      return prefer == Prefer::near ? std::pair(far, users[device]) : std::pair(users[device], far);
    };
    chosen = 0;
    for (std::size_t device = 1; device < nearness.size(); ++device) {
      if (penalty(device) < penalty(chosen)) chosen = device;
    }
    ++users[chosen];
  }
  return chosen;
}

Layout layout_of(const std::vector<std::string>& node_names) {
  std::map<std::string_view, int> numbers;
  std::vector<int> nodes;
  nodes.reserve(node_names.size());
  for (const std::string& name : node_names)
    nodes.push_back(numbers.try_emplace(name, static_cast<int>(numbers.size())).first->second);
  return collsim::layout_of(nodes);
}

void enter_network_namespace(const std::string& name) {
  const int file = open(("/run/netns/" + name).c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0 || setns(file, CLONE_NEWNET) != 0) {
    throw InputError("cannot enter the network namespace {}: {}.", in_quotes(name),
                     std::generic_category().message(errno));
  }
  close(file);
}

std::uint64_t available_memory() {
  std::uint64_t bytes = UINT64_MAX;
  std::ifstream meminfo("/proc/meminfo");
  for (std::string word; meminfo >> word;) {
    if (std::uint64_t kibibytes = 0; word == "MemAvailable:" && meminfo >> kibibytes)
      bytes = kibibytes << 10U;
  }
  // Each line is "id:controllers:path", and a limit may be on any ancestor of that path.
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const Names fields = split(line, ':');
    if (fields.size() < 3 || (!fields[1].empty() && fields[1] != "memory")) continue;
    for (std::filesystem::path group = fields[2];; group = group.parent_path()) {
      std::ifstream file(
          fields[1].empty()
              ? fmt::format("/sys/fs/cgroup{}/memory.max", group.string())
              : fmt::format("/sys/fs/cgroup/memory{}/memory.limit_in_bytes", group.string()));
      if (std::uint64_t limit = 0; file >> limit) bytes = std::min(bytes, limit);
      if (!group.has_relative_path()) break;
    }
  }
  return bytes;
}

}  // namespace collsim::emu
