#include "models/node/imported.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include "models/node/hwloc_topology.hpp"
#include "models/node/params.hpp"
#include "models/system/input_file.hpp"
#include "models/units/errors.hpp"
#include "models/units/text.hpp"

namespace collsim {
namespace {

constexpr Bytes largest_node_file = Bytes{64} << 20;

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

// A display class alone is not enough: servers also carry a management VGA chip.
bool is_gpu(hwloc_obj_t device) {
  const auto& pci = pci_of(device);
  const bool computes = pci.class_id >> 8U == 0x03 || pci.class_id == 0x1200;
  if (pci.vendor_id == nvidia) return computes;
  // That chip was once an ATI one, in the VGA class.
  if (pci.vendor_id == amd && computes && pci.class_id != 0x0300) return true;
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
  Importer(const System& system, const std::string& xml, std::string file_name, Warnings& warnings)
      : system_(system),
        file_name_(std::move(file_name)),
        topology_(load_hwloc_xml(xml, file_name_)),
        warnings_(warnings) {}

  Node run(int adapters_if_none) {
    const int packages = hwloc_get_nbobjs_by_type(topology_.get(), HWLOC_OBJ_PACKAGE);
    node_.sockets = static_cast<std::size_t>(std::max(packages, 1));
    require_at_most(node_.sockets, param::most_sockets, "sockets");
    if (hwloc_get_next_pcidev(topology_.get(), nullptr) == nullptr) {
      warn("has no PCI devices, so node.gpus, node.nics and node.pcie give them");
      generate_devices(system_, adapters_if_none, node_);
    } else {
      add_devices(adapters_if_none);
    }
    const bool has_nvlink = add_matrix("NVLinkBandwidth");
    if (!has_nvlink && !add_matrix("XGMIBandwidth") && node_.gpus.size() > 1) {
      warn(fmt::format("has no NVLink matrix, so node.nvlink.topology ({}) joins its GPUs",
                       system_.get(param::nvlink_topology)));
      generate_nvlinks(system_, node_);
    } else {
      overrule({param::nvlink_topology.key, param::nvlink_bandwidth.key});
    }
    return std::move(node_);
  }

 private:
  void warn(std::string_view what) { warnings_.push_back(fmt::format("{} {}.", file_name_, what)); }

  void overrule(const Names& keys) {
    for (const std::string_view key : keys) {
      if (!system_.set_since(key, param::node_import.key)) continue;
      warnings_.push_back(system_.cite(key) + " has no effect, as node.import takes its place.");
    }
  }

  void require_at_most(std::size_t count, std::size_t most, std::string_view kind) const {
    if (count <= most) return;
    throw InputError("{}: the node has {} {}, past the limit of {}.", file_name_, count, kind,
                     most);
  }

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

  void add_devices(int adapters_if_none) {
    gpus_ = devices(is_gpu);
    std::vector<hwloc_obj_t> adapters = devices(is_fabric_adapter);
    if (adapters.empty()) adapters = devices(is_rdma_adapter);
    require_at_most(gpus_.size(), param::most_devices, "GPUs");
    require_at_most(adapters.size(), param::most_devices, "adapters");
    for (hwloc_obj_t gpu : gpus_) node_.gpus.push_back(describe(gpu));
    for (hwloc_obj_t adapter : adapters) node_.adapters.push_back(describe(adapter));

    if (adapters.empty()) {
      warn(fmt::format("has no RDMA adapter, so the node is given {}", adapters_if_none));
      generate_adapters_on_root_ports(system_, adapters_if_none, node_);
    } else if (pci_of(adapters.front()).vendor_id == slingshot) {
      warn("has Slingshot adapters, which are modelled as InfiniBand ones");
    }
    if (lacks_rates_) warn("lacks the rates of PCIe links, so node.pcie.bandwidth gives them");
    if (!lacks_rates_ && !adapters.empty()) overrule({param::pcie_bandwidth.key});
    overrule({param::pcie_switches.key});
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
    lacks_rates_ = lacks_rates_ || rate.unlimited();
    node_.pcie.push_back(rate.unlimited() ? system_.get(param::pcie_bandwidth) : rate);
    return entry->second;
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
      node_.gpu_to_switch.try_emplace(*gpu, Bandwidth{0}).first->second.bytes_per_second +=
          rate.bytes_per_second;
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

  const System& system_;
  std::string file_name_;
  HwlocTopology topology_;
  Warnings& warnings_;
  Node node_;
  std::vector<hwloc_obj_t> gpus_;
  std::map<hwloc_obj_t, std::size_t> links_;
  bool lacks_rates_ = false;
};

}  // namespace

Node import_node(const System& system, int adapters_if_none, Warnings& warnings) {
  const FileName path = system.get(param::node_import);
  const std::string xml = reading(system.cite(param::node_import.key) + ":",
                                  [&] { return read_input_file(path, largest_node_file); });
  Node node = Importer(system, xml, printable(path), warnings).run(adapters_if_none);

  const auto name_if_overruled = [&](const Param<int>& key, std::size_t count) {
    if (system.set_since(key.key, param::node_import.key) &&
        std::cmp_not_equal(system.get(key), count)) {
      warnings.push_back(
          fmt::format("{} has no effect, as node.import gives {}.", system.cite(key.key), count));
    }
  };
  name_if_overruled(param::sockets, node.sockets);
  name_if_overruled(param::gpus, node.gpus.size());
  name_if_overruled(param::nics, node.adapters.size());
  return node;
}

}  // namespace collsim
