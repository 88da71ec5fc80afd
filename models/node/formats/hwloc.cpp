#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "models/base/errors.hpp"
#include "models/node/formats/hwloc_topology.hpp"
#include "models/node/formats/node_file.hpp"

namespace collsim {
namespace {

constexpr unsigned nvidia = 0x10de;
constexpr unsigned amd = 0x1002;
constexpr unsigned slingshot = 0x17db;

const auto& pci_of(hwloc_obj_t object) {
  return object->type == HWLOC_OBJ_BRIDGE ? object->attr->bridge.upstream.pci
                                          : object->attr->pcidev;
}

bool is_pci_bridge(hwloc_obj_t object) {
  return object->type == HWLOC_OBJ_BRIDGE &&
         object->attr->bridge.upstream_type == HWLOC_OBJ_BRIDGE_PCI;
}

hwloc_obj_t os_device(hwloc_obj_t device, hwloc_obj_osdev_type_t type) {
  for (hwloc_obj_t child = device->io_first_child; child != nullptr; child = child->next_sibling) {
    if (child->type == HWLOC_OBJ_OS_DEVICE && child->attr->osdev.type == type) return child;
  }
  return nullptr;
}

// Linux gives a render node to a device that can compute, and hwloc adds handles of RSMI.
bool has_compute_handle(hwloc_obj_t device) {
  for (hwloc_obj_t child = device->io_first_child; child != nullptr; child = child->next_sibling) {
    const std::string_view name = child->name != nullptr ? child->name : "";
    if (name.starts_with("renderD") || name.starts_with("rsmi")) return true;
  }
  return false;
}

// A display class alone is not enough: servers also carry a management VGA chip.
bool is_gpu(hwloc_obj_t device) {
  const auto& pci = pci_of(device);
  const bool computes = pci.class_id >> 8U == 0x03 || pci.class_id == 0x1200;
  if (pci.vendor_id == nvidia) return computes;
  // That chip was once ATI's ES1000, in the VGA class, and its driver makes a render node too.
  constexpr unsigned es1000 = 0x515e;
  const bool is_vga = pci.class_id == 0x0300;
  if (pci.vendor_id == amd && computes && !is_vga) return true;
  const bool may_be_gpu = pci.vendor_id == amd ? pci.device_id != es1000 : !is_vga;
  if (computes && may_be_gpu && has_compute_handle(device)) return true;
  return computes && os_device(device, HWLOC_OBJ_OSDEV_COPROC) != nullptr;
}

bool is_fabric_adapter(hwloc_obj_t device) {
  const auto& pci = pci_of(device);
  return pci.class_id == 0x0207 || pci.class_id == 0x0c06 || pci.vendor_id == slingshot;
}

// An Ethernet port with RDMA is often the management network, so it counts only as a last resort.
bool is_rdma_adapter(hwloc_obj_t device) {
  return os_device(device, HWLOC_OBJ_OSDEV_OPENFABRICS) != nullptr;
}

bool has_no_active_port(hwloc_obj_t verbs_device) {
  bool has_state = false;
  for (const char* key : {"Port1State", "Port2State"}) {
    const char* state = hwloc_obj_get_info_by_name(verbs_device, key);
    if (state != nullptr && std::string_view(state) == "4") return false;
    has_state = has_state || state != nullptr;
  }
  return has_state;
}

class Importer {
 public:
  Importer(HwlocTopology topology, NodeFile& file)
      : topology_(std::move(topology)), file_(file), node_(file.node) {}

  void run() {
    const int packages = hwloc_get_nbobjs_by_type(topology_.get(), HWLOC_OBJ_PACKAGE);
    node_.sockets = static_cast<std::size_t>(std::max(packages, 1));
    file_.has_devices = hwloc_get_next_pcidev(topology_.get(), nullptr) != nullptr;
    add_devices();
    file_.has_gpu_links = add_matrix("NVLinkBandwidth") || add_matrix("XGMIBandwidth");
  }

 private:
  [[nodiscard]] std::vector<hwloc_obj_t> devices(bool (*wanted)(hwloc_obj_t)) const {
    std::vector<hwloc_obj_t> found;
    for (hwloc_obj_t at = nullptr; (at = hwloc_get_next_pcidev(topology_.get(), at)) != nullptr;) {
      if (wanted(at)) found.push_back(at);
    }
    std::ranges::sort(found, {}, [](hwloc_obj_t device) {
      const auto& pci = pci_of(device);
      return std::tuple(pci.domain, pci.bus, pci.dev, pci.func);
    });
    return found;
  }

  void add_devices() {
    gpus_ = devices(is_gpu);
    std::vector<hwloc_obj_t> adapters = devices(is_fabric_adapter);
    if (adapters.empty()) adapters = devices(is_rdma_adapter);
    for (hwloc_obj_t gpu : gpus_) node_.gpus.push_back(describe(gpu));
    for (hwloc_obj_t adapter : adapters) node_.adapters.push_back(describe(adapter));
    if (has_idle_gpus_)
      file_.warn("shows GPUs at 4 GB/s, the PCIe rate of an idle one, which is not used");
    if (!adapters.empty() && pci_of(adapters.front()).vendor_id == slingshot) {
      file_.warn("has Slingshot adapters, which are modelled as InfiniBand ones");
    }
  }

  PcieDevice describe(hwloc_obj_t object) {
    const auto& pci = pci_of(object);
    PcieDevice device;
    device.name = fmt::format("{:04x}:{:02x}:{:02x}.{}", pci.domain, pci.bus, pci.dev, pci.func);
    if (hwloc_obj_t verbs = os_device(object, HWLOC_OBJ_OSDEV_OPENFABRICS)) {
      if (verbs->name != nullptr) device.name = printable(verbs->name);
      device.is_down = has_no_active_port(verbs);
    }
    device.socket = socket_of(object);
    // A switch shows as two levels of bridges, so every other level is the top of a link.
    for (hwloc_obj_t lower = object; lower == object || is_pci_bridge(lower);) {
      hwloc_obj_t port = is_pci_bridge(lower->parent) ? lower->parent : lower;
      device.pcie.insert(device.pcie.begin(), link_between(port, lower));
      lower = port->parent;
      device.root = lower->gp_index;
    }
    return device;
  }

  [[nodiscard]] std::size_t socket_of(hwloc_obj_t object) const {
    hwloc_const_cpuset_t cpus = hwloc_get_non_io_ancestor_obj(topology_.get(), object)->cpuset;
    hwloc_obj_t package = hwloc_get_next_obj_covering_cpuset_by_type(topology_.get(), cpus,
                                                                     HWLOC_OBJ_PACKAGE, nullptr);
    return package != nullptr ? package->logical_index : 0;
  }

  // The functions of a dual-port adapter hang from one port, and so share its link.
  std::size_t link_between(hwloc_obj_t port, hwloc_obj_t lower) {
    const auto [entry, is_new] = links_.try_emplace(port, node_.pcie.size());
    if (!is_new) return entry->second;
    Bandwidth rate;
    for (hwloc_obj_t end : {port, lower}) {
      const double gigabytes = pci_of(end).linkspeed;
      if (gigabytes > 1e-3 && gigabytes < 1e6) rate = std::min(rate, Bandwidth{gigabytes * 1e9});
    }
    // An idle GPU drops its 16 lanes to 2.5 GT/s, which says nothing of their rate under load.
    constexpr double idle_rate = 4e9;
    if (lower->type == HWLOC_OBJ_PCI_DEVICE && is_gpu(lower) &&
        std::abs(rate.bytes_per_second - idle_rate) < 1e7) {
      has_idle_gpus_ = true;
      rate = {};
    }
    return file_.add_pcie_link(rate);
  }

  // A matrix names a GPU by one of its software handles.
  [[nodiscard]] std::optional<std::size_t> gpu_index(hwloc_obj_t object) const {
    const auto found =
        std::ranges::find(gpus_, object->type == HWLOC_OBJ_OS_DEVICE ? object->parent : object);
    if (found == gpus_.end()) return std::nullopt;
    return static_cast<std::size_t>(found - gpus_.begin());
  }

  void add_gpu_link(hwloc_obj_t from, hwloc_obj_t to, hwloc_uint64_t megabytes) {
    if (from == nullptr || to == nullptr || megabytes == 0) return;
    const std::optional<std::size_t> gpu = gpu_index(from);
    const std::optional<std::size_t> peer = gpu_index(to);
    if (!gpu || gpu == peer) return;
    const Bandwidth rate{static_cast<double>(megabytes) * 1e6};
    if (peer) {
      node_.gpu_to_gpu[{*gpu, *peer}] = rate;
    } else if (to->type == HWLOC_OBJ_PACKAGE) {
      node_.gpu_to_socket[*gpu] = rate;
    } else {
      add_rate(node_.gpu_to_switch, *gpu, rate);
    }
  }

  bool add_matrix(const char* name) {
    unsigned count = 1;
    hwloc_distances_s* matrix = nullptr;
    if (hwloc_distances_get_by_name(topology_.get(), name, &count, &matrix, 0) != 0 || count == 0) {
      return false;
    }
    const std::span members(matrix->objs, matrix->nbobjs);
    const std::span values(matrix->values, members.size() * members.size());
    for (std::size_t cell = 0; cell < values.size(); ++cell) {
      add_gpu_link(members[cell / members.size()], members[cell % members.size()], values[cell]);
    }
    hwloc_distances_release(topology_.get(), matrix);
    return true;
  }

  HwlocTopology topology_;
  NodeFile& file_;
  Node& node_;
  std::vector<hwloc_obj_t> gpus_;
  std::map<hwloc_obj_t, std::size_t> links_;
  bool has_idle_gpus_ = false;
};

}  // namespace

void read_hwloc_xml(const std::string& text, NodeFile& file) {
  Importer(load_hwloc_xml(text, file.name), file).run();
}

void read_this_machine(NodeFile& file) { Importer(discover_this_machine(), file).run(); }

}  // namespace collsim
