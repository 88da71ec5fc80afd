#include "emu/launch/locality.hpp"

#include <fcntl.h>
#include <hwloc.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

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
  hwloc_topology_set_io_types_filter(topology, devices);
  // Slurm may confine each rank to its own cores, but the others' cores count too.
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  if (hwloc_topology_load(topology) != 0)
    throw RunError("cannot learn this machine's topology from hwloc");
  return owner;
}

Cpus cpus_in(hwloc_const_bitmap_t bitmap) {
  Cpus cpus;
  for (int cpu = hwloc_bitmap_first(bitmap); cpu >= 0; cpu = hwloc_bitmap_next(bitmap, cpu))
    cpus.push_back(static_cast<unsigned>(cpu));
  return cpus;
}

Cpus common_to(const Cpus& a, const Cpus& b) {
  Cpus common;
  std::ranges::set_intersection(a, b, std::back_inserter(common));
  return common;
}

// The part of each core that lies in the mask, if it has any.
std::vector<Cpus> cores_within(const std::vector<Cpus>& cores, const Cpus& mask) {
  std::vector<Cpus> within;
  for (const Cpus& core : cores) {
    if (Cpus part = common_to(core, mask); !part.empty()) within.push_back(std::move(part));
  }
  return within;
}

hwloc_obj_t find_device(hwloc_topology_t topology, const DeviceName& name) {
  if (!name.pci_address.empty())
    return hwloc_get_pcidev_by_busidstring(topology, name.pci_address.c_str());
  for (hwloc_obj_t device = nullptr;
       (device = hwloc_get_next_osdev(topology, device)) != nullptr;) {
    if (name.os_name == device->name) return device->parent;
  }
  return nullptr;
}

constexpr char same_socket = '8';
constexpr char other_socket = '9';

// By the number of bridges above `from`, up to the first that is above `to` as well. Unset if
// none is.
std::optional<char> distance_below_bridge(hwloc_obj_t from, hwloc_obj_t to) {
  char distance = '0';
  for (hwloc_obj_t bridge = from->parent; bridge->type == HWLOC_OBJ_BRIDGE;
       bridge = bridge->parent) {
    for (hwloc_obj_t above = to; above != nullptr; above = above->parent) {
      if (above == bridge) return distance;
    }
    if (distance + 1 < same_socket) ++distance;
  }
  return std::nullopt;
}

}  // namespace

CpuBinding choose_cpu(const std::vector<Cpus>& cores, const std::vector<Cpus>& masks,
                      std::size_t place) {
  const Cpus& own = masks[place];
  std::size_t sharers = 0;
  std::size_t index = 0;
  bool overlaps = false;
  std::set<unsigned> in_any_mask;
  for (std::size_t rank = 0; rank < masks.size(); ++rank) {
    in_any_mask.insert(masks[rank].begin(), masks[rank].end());
    if (rank == place) index = sharers;
    if (masks[rank] == own) {
      ++sharers;
    } else if (!common_to(masks[rank], own).empty()) {
      overlaps = true;
    }
  }
  const std::vector<Cpus> own_cores = cores_within(cores, own);
  CpuBinding binding{
      .shares_core =
          sharers > own_cores.size() ||
          masks.size() > cores_within(cores, {in_any_mask.begin(), in_any_mask.end()}).size(),
      .shares_cpu = sharers > own.size() || masks.size() > in_any_mask.size()};
  // With masks that overlap in part, two ranks could choose the same CPU.
  if (binding.shares_cpu || overlaps) return binding;
  binding.cpu = sharers <= own_cores.size() ? own_cores[index * own_cores.size() / sharers].front()
                                            : own[index * own.size() / sharers];
  return binding;
}

Locality::Locality() : topology_(load_topology(HWLOC_TYPE_FILTER_KEEP_NONE)) {}

std::string Locality::mask() const {
  char* text = nullptr;
  if (hwloc_bitmap_asprintf(&text, binding_of_process(topology_.get()).get()) < 0)
    throw std::bad_alloc();
  return std::unique_ptr<char, void (*)(void*)>(text, std::free).get();
}

CpuBinding Locality::bind(const std::vector<std::string>& masks, std::size_t place) {
  hwloc_topology_t topology = topology_.get();
  std::vector<Cpus> cores;
  const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
  for (hwloc_obj_t core = nullptr;
       (core = hwloc_get_next_obj_by_depth(topology, depth, core)) != nullptr;)
    cores.push_back(cpus_in(core->cpuset));
  const Bitmap bitmap(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  std::vector<Cpus> lists;
  for (const std::string& text : masks) {
    hwloc_bitmap_sscanf(bitmap.get(), text.c_str());
    lists.push_back(cpus_in(bitmap.get()));
  }
  const CpuBinding binding = choose_cpu(cores, lists, place);
  if (binding.cpu) {
    hwloc_bitmap_only(bitmap.get(), *binding.cpu);
    hwloc_set_cpubind(topology, bitmap.get(), HWLOC_CPUBIND_PROCESS);
  }
  return binding;
}

int Locality::socket() const {
  hwloc_obj_t package = hwloc_get_next_obj_covering_cpuset_by_type(
      topology_.get(), binding_of_process(topology_.get()).get(), HWLOC_OBJ_PACKAGE, nullptr);
  return package != nullptr ? static_cast<int>(package->logical_index) : 0;
}

std::string Locality::distances(const std::vector<DeviceName>& devices, const DeviceName& gpu) {
  if (devices.size() == 1) return "0";
  // PCI discovery is slow, so it is done only when there are devices to choose among.
  if (!with_devices_) with_devices_ = load_topology(HWLOC_TYPE_FILTER_KEEP_ALL);
  hwloc_topology_t topology = with_devices_.get();
  const auto cpus_near = [&](hwloc_obj_t device) {
    // A socket may have several NUMA domains, some of them without a device.
    hwloc_obj_t above = hwloc_get_non_io_ancestor_obj(topology, device);
    hwloc_obj_t package = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, above);
    return (package != nullptr ? package : above)->cpuset;
  };
  const Bitmap own_cpus = binding_of_process(topology_.get());
  hwloc_obj_t origin = find_device(topology, gpu);
  hwloc_const_cpuset_t near = origin != nullptr ? cpus_near(origin) : own_cpus.get();
  std::string digits;
  for (const DeviceName& name : devices) {
    hwloc_obj_t device = find_device(topology, name);
    // An unknown device, such as a bonded interface, may be the nearest.
    if (device == nullptr) return digits.assign(devices.size(), same_socket);
    if (hwloc_bitmap_intersects(cpus_near(device), near) == 0) {
      digits += other_socket;
    } else {
      digits += origin != nullptr ? distance_below_bridge(origin, device).value_or(same_socket)
                                  : same_socket;
    }
  }
  return digits;
}

std::size_t choose_device(const std::vector<std::string>& distances_by_rank, Prefer prefer) {
  std::map<std::size_t, int> users;
  std::size_t chosen = 0;
  for (const std::string& distances : distances_by_rank) {
    const auto penalty = [&](std::size_t device) {
      const int far = distances[device] - '0';
      return prefer == Prefer::near ? std::pair(far, users[device]) : std::pair(users[device], far);
    };
    chosen = 0;
    for (std::size_t device = 1; device < distances.size(); ++device) {
      if (penalty(device) < penalty(chosen)) chosen = device;
    }
    ++users[chosen];
  }
  return chosen;
}

std::string machine_id() {
  std::string id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id;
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
