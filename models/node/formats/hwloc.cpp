// hwloc's XML, versions 1 and 2. pugixml reads it, because libhwloc crashes on some damaged files.
#include <hwloc.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <optional>
#include <sstream>

#include "models/base/errors.hpp"
#include "models/base/xml_document.hpp"
#include "models/node/formats/node_file.hpp"
#include "models/node/formats/this_machine.hpp"

namespace collsim {
namespace {

using HwlocObject = pugi::xml_node;

constexpr unsigned nvidia = 0x10de;
constexpr unsigned amd = 0x1002;
constexpr unsigned slingshot = 0x17db;

std::optional<hwloc_obj_type_t> type_of(HwlocObject object) {
  const std::string name = object.attribute("type").value();
  // Version 1 has one type for all caches, and may have a System above its machines.
  if (name == "Cache") return HWLOC_OBJ_L1CACHE;
  if (name == "System") return HWLOC_OBJ_MACHINE;
  hwloc_obj_type_t type{};
  if (hwloc_type_sscanf(name.c_str(), &type, nullptr, 0) != 0) return std::nullopt;
  return type;
}

using HexFields = std::array<unsigned, 4>;

// The first four hexadecimal numbers of an attribute. Unset if it has fewer.
std::optional<HexFields> hex_fields(HwlocObject object, const char* attribute) {
  HexFields fields{};
  std::string_view text = object.attribute(attribute).value();
  for (unsigned& field : fields) {
    text.remove_prefix(std::min(text.find_first_not_of(" :.[]"), text.size()));
    const auto [end, error] = std::from_chars(text.begin(), text.end(), field, 16);
    if (error != std::errc{}) return std::nullopt;
    text = {end, text.end()};
  }
  return fields;
}

// Domain, bus, device and function.
HexFields bus_id_of(HwlocObject device) {
  return hex_fields(device, "pci_busid").value_or(HexFields{});
}

struct PciType {
  unsigned class_id, vendor_id, device_id;
};

PciType pci_of(HwlocObject device) {
  const auto fields = hex_fields(device, "pci_type").value_or(HexFields{});
  return {fields[0], fields[1], fields[2]};
}

// As opposed to a host bridge.
bool is_pci_bridge(HwlocObject object) {
  return std::string_view(object.attribute("bridge_type").value()) == "1-1";
}

HwlocObject os_device(HwlocObject device, hwloc_obj_osdev_type_t type) {
  return device.find_child_by_attribute("object", "osdev_type", std::to_string(type).c_str());
}

// Linux gives a render node to a device that can compute, and hwloc adds RSMI handles.
bool has_compute_handle(HwlocObject device) {
  return !device
              .find_child([](HwlocObject child) {
                const std::string_view name = child.attribute("name").value();
                return name.starts_with("renderD") || name.starts_with("rsmi");
              })
              .empty();
}

// A display class alone does not make a GPU: servers also have a management VGA chip.
bool is_gpu(HwlocObject device) {
  const PciType pci = pci_of(device);
  const bool computes = pci.class_id >> 8U == 0x03 || pci.class_id == 0x1200;
  if (pci.vendor_id == nvidia) return computes;
  // Older servers use ATI's ES1000 as that VGA chip, and its driver creates a render node too.
  constexpr unsigned es1000 = 0x515e;
  const bool is_vga = pci.class_id == 0x0300;
  if (pci.vendor_id == amd && computes && !is_vga) return true;
  const bool may_be_gpu = pci.vendor_id == amd ? pci.device_id != es1000 : !is_vga;
  if (computes && may_be_gpu && has_compute_handle(device)) return true;
  return computes && !os_device(device, HWLOC_OBJ_OSDEV_COPROC).empty();
}

bool is_fabric_adapter(HwlocObject device) {
  const PciType pci = pci_of(device);
  return pci.class_id == 0x0207 || pci.class_id == 0x0c06 || pci.vendor_id == slingshot;
}

// An Ethernet port with RDMA is often the management network, so it counts only as a last resort.
bool is_rdma_adapter(HwlocObject device) {
  return !os_device(device, HWLOC_OBJ_OSDEV_OPENFABRICS).empty();
}

bool has_no_active_port(HwlocObject verbs_device) {
  bool has_state = false;
  for (const char* key : {"Port1State", "Port2State"}) {
    const pugi::xml_node state = verbs_device.find_child_by_attribute("info", "name", key);
    if (state.attribute("value").as_int() == 4) return false;
    has_state = has_state || !state.empty();
  }
  return has_state;
}

class HwlocReader {
 public:
  HwlocReader(std::string_view text, NodeFile& file)
      : document_(text, file.name), file_(file), node_(file.node) {}

  void read() {
    const pugi::xml_node topology = document_.root("topology");
    require_known_version(topology);
    if (topology.child("object").empty()) refuse(topology, "It has no <object>.");
    collect_objects(topology);
    std::ranges::stable_sort(pci_devices_, {}, bus_id_of);
    node_.sockets = std::max<std::size_t>(packages_.size(), 1);
    file_.has_devices = !pci_devices_.empty();
    add_devices();
    file_.require_within_limits();
    file_.has_gpu_links =
        add_matrix(topology, "NVLinkBandwidth") || add_matrix(topology, "XGMIBandwidth");
  }

 private:
  [[noreturn]] void refuse(pugi::xml_node element, std::string_view cause) const {
    throw InputError(
        "{}: collsim cannot load this hwloc XML, which is damaged or was edited.\n  {}",
        document_.cite(element), cause);
  }

  void require_known_version(pugi::xml_node topology) const {
    constexpr int newest = 2;
    const int version = topology.attribute("version").as_int(1);
    if (version <= newest) return;
    throw InputError(
        "{0}:{1}: this is hwloc XML version {2}, too new for the installed hwloc, which reads up "
        "to version {3}.\n"
        "  Re-export it with the hwloc that wrote it:\n"
        "    lstopo --input {0} --of xml --export-xml-flags v{3} node.xml\n"
        "  Editing the version number is no cure, as the device codes differ.",
        file_.name, document_.line_of(topology), version, newest);
  }

  // An unknown code would silently hide a link or a device.
  void require_known_code(HwlocObject object, const char* attribute, const Names& known) const {
    const pugi::xml_attribute code = object.attribute(attribute);
    if (code.empty() || std::ranges::count(known, std::string_view(code.value())) > 0) return;
    throw InputError("{} is {}, which hwloc never writes.", document_.cite(object, attribute),
                     in_quotes(code.value()));
  }

  void collect_objects(pugi::xml_node parent) {
    for (const HwlocObject object : parent.children("object")) {
      require_known_code(object, "bridge_type", {"0-1", "1-1"});
      require_known_code(object, "osdev_type", {"0", "1", "2", "3", "4", "5"});
      const auto type = type_of(object);
      if (!type)
        refuse(object, fmt::format("{} is not a type of object.",
                                   in_quotes(object.attribute("type").value())));
      if (object.attribute("cpuset").empty() != object.attribute("complete_cpuset").empty())
        refuse(object, "The object has only one of cpuset and complete_cpuset.");
      if (type == HWLOC_OBJ_PCI_DEVICE &&
          !(hex_fields(object, "pci_busid") && hex_fields(object, "pci_type")))
        refuse(object, "The device lacks a valid pci_busid or pci_type.");
      if (type == HWLOC_OBJ_PACKAGE) packages_.emplace(object, packages_.size());
      if (type == HWLOC_OBJ_PCI_DEVICE) pci_devices_.push_back(object);
      by_index_.emplace(object.attribute("gp_index").value(), object);
      collect_objects(object);
    }
  }

  [[nodiscard]] std::vector<HwlocObject> devices(bool (*wanted)(HwlocObject)) const {
    std::vector<HwlocObject> found = pci_devices_;
    std::erase_if(found, std::not_fn(wanted));
    return found;
  }

  void add_devices() {
    gpus_ = devices(is_gpu);
    std::vector<HwlocObject> adapters = devices(is_fabric_adapter);
    if (adapters.empty()) adapters = devices(is_rdma_adapter);
    for (const HwlocObject gpu : gpus_) node_.gpus.push_back(describe(gpu));
    for (const HwlocObject adapter : adapters) node_.adapters.push_back(describe(adapter));
    if (has_idle_gpus_)
      file_.warn("shows GPUs at 4 GB/s, the PCIe rate of an idle one, which is not used");
    if (!adapters.empty() && pci_of(adapters.front()).vendor_id == slingshot) {
      file_.warn("has Slingshot adapters, which are modelled as InfiniBand ones");
    }
  }

  PcieDevice describe(HwlocObject object) {
    const auto [domain, bus, slot, function] = bus_id_of(object);
    PcieDevice device;
    device.name = fmt::format("{:04x}:{:02x}:{:02x}.{}", domain, bus, slot, function);
    if (const HwlocObject verbs = os_device(object, HWLOC_OBJ_OSDEV_OPENFABRICS)) {
      device.name = printable(verbs.attribute("name").as_string(device.name.c_str()));
      device.is_down = has_no_active_port(verbs);
    }
    device.socket = socket_of(object);
    // A switch shows as two levels of bridges, so every other level is the top of a link.
    for (HwlocObject lower = object; lower == object || is_pci_bridge(lower);) {
      const HwlocObject port = is_pci_bridge(lower.parent()) ? lower.parent() : lower;
      device.pcie.insert(device.pcie.begin(), link_between(port, lower));
      lower = port.parent();
      device.root = static_cast<std::size_t>(lower.offset_debug());
    }
    return device;
  }

  // The package above the device, or else the first package below its nearest CPU-side ancestor.
  [[nodiscard]] std::size_t socket_of(HwlocObject device) const {
    HwlocObject home;
    for (HwlocObject above = device; !above.empty(); above = above.parent()) {
      if (packages_.contains(above)) return packages_.at(above);
      if (home.empty() && !above.attribute("cpuset").empty()) home = above;
    }
    const HwlocObject package =
        home.find_node([&](HwlocObject each) { return packages_.contains(each); });
    return package.empty() ? 0 : packages_.at(package);
  }

  // The functions of a dual-port adapter hang from one port, and so share its link.
  std::size_t link_between(HwlocObject port, HwlocObject lower) {
    const auto [entry, is_new] = links_.try_emplace(port, node_.pcie.size());
    if (!is_new) return entry->second;
    Bandwidth rate;
    for (const HwlocObject end : {port, lower}) {
      const double gigabytes = end.attribute("pci_link_speed").as_float();
      if (gigabytes > 1e-3 && gigabytes < 1e6) rate = std::min(rate, Bandwidth{gigabytes * 1e9});
    }
    // An idle GPU drops its 16 lanes to 2.5 GT/s, which says nothing of their rate under load.
    constexpr double idle_rate = 4e9;
    if (type_of(lower) == HWLOC_OBJ_PCI_DEVICE && is_gpu(lower) &&
        std::abs(rate.bytes_per_second - idle_rate) < 1e7) {
      has_idle_gpus_ = true;
      rate = {};
    }
    return file_.add_pcie_link(rate);
  }

  // A matrix names a GPU by one of its software handles.
  [[nodiscard]] std::optional<std::size_t> gpu_index(HwlocObject object) const {
    const auto found =
        std::ranges::find(gpus_, type_of(object) == HWLOC_OBJ_OS_DEVICE ? object.parent() : object);
    if (found == gpus_.end()) return std::nullopt;
    return static_cast<std::size_t>(found - gpus_.begin());
  }

  void add_gpu_link(HwlocObject from, HwlocObject to, std::uint64_t megabytes) {
    if (from.empty() || to.empty() || megabytes == 0) return;
    const std::optional<std::size_t> gpu = gpu_index(from);
    const std::optional<std::size_t> peer = gpu_index(to);
    if (!gpu || gpu == peer) return;
    const Bandwidth rate{static_cast<double>(megabytes) * 1e6};
    if (peer) {
      node_.gpu_to_gpu[{*gpu, *peer}] = rate;
    } else if (type_of(to) == HWLOC_OBJ_PACKAGE) {
      node_.gpu_to_socket[*gpu] = rate;
    } else {
      add_rate(node_.gpu_to_switch, *gpu, rate);
    }
  }

  bool add_matrix(pugi::xml_node topology, const char* name) {
    const pugi::xml_node matrix = topology.find_child_by_attribute("name", name);
    if (matrix.empty()) return false;
    std::vector<HwlocObject> members;
    std::vector<std::uint64_t> values;
    for (const pugi::xml_node part : matrix) {
      for (const std::string_view word : words_of(part.child_value())) {
        if (std::string_view(part.name()) == "indexes") {
          // A matrix of mixed types writes each index as "OSDev:12".
          members.push_back(by_index_[word.substr(word.find(':') + 1)]);
        } else if (const auto value = number_in<std::uint64_t>(word)) {
          values.push_back(*value);
        }
      }
    }
    if (values.size() != members.size() * members.size())
      refuse(matrix, "The matrix does not have a number for each pair of its objects.");
    for (std::size_t cell = 0; cell < values.size(); ++cell)
      add_gpu_link(members[cell / members.size()], members[cell % members.size()], values[cell]);
    return true;
  }

  XmlDocument document_;
  NodeFile& file_;
  Node& node_;
  std::map<HwlocObject, std::size_t> packages_;  // to socket numbers
  std::map<std::string_view, HwlocObject> by_index_;
  std::vector<HwlocObject> pci_devices_;
  std::vector<HwlocObject> gpus_;
  std::map<HwlocObject, std::size_t> links_;
  bool has_idle_gpus_ = false;
};

}  // namespace

void read_hwloc_xml(std::string_view text, NodeFile& file) { HwlocReader(text, file).read(); }

std::string hwloc_xml_of_this_machine() {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) throw std::bad_alloc();
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology,
                                                                          hwloc_topology_destroy);
  hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  char* buffer = nullptr;
  int size = 0;
  if (hwloc_topology_load(topology) != 0 ||
      hwloc_topology_export_xmlbuffer(topology, &buffer, &size, 0) != 0)
    throw RunError("hwloc cannot examine this machine.");
  std::string xml = buffer;
  hwloc_free_xmlbuffer(topology, buffer);
  return xml;
}

std::string with_only_adapters(const std::string& hwloc_xml, const std::vector<std::string>& kept) {
  pugi::xml_document document;
  document.load_string(hwloc_xml.c_str(), pugi::parse_full);
  const auto is_kept = [&](pugi::xml_attribute name) {
    return !name.empty() && std::ranges::count(kept, name.value()) > 0;
  };
  const auto is_unused = [&](HwlocObject device) {
    return type_of(device) == HWLOC_OBJ_PCI_DEVICE &&
           (is_fabric_adapter(device) || is_rdma_adapter(device)) &&
           !is_kept(device.attribute("pci_busid")) &&
           device.find_child([&](HwlocObject child) { return is_kept(child.attribute("name")); })
               .empty();
  };
  while (const HwlocObject device = document.find_node(is_unused))
    device.parent().remove_child(device);
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace collsim
