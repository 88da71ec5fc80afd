#include "models/node/imported.hpp"

#include "models/base/errors.hpp"
#include "models/base/input_file.hpp"
#include "models/node/formats/node_file.hpp"
#include "models/node/formats/this_machine.hpp"
#include "models/node/params.hpp"

namespace collsim {
namespace {

constexpr Bytes largest_node_file = Bytes{8} << 20;

void read(const FileName& path, NodeFile& file) {
  if (path == param::node_import.choices) {
    read_hwloc_xml(hwloc_xml_of_this_machine(), file);
    return;
  }
  const std::string text = reading(file.system.cite(param::node_import.key) + ":",
                                   [&] { return read_text_file(path, largest_node_file); });
  if (contains(text, "<topology")) {
    read_hwloc_xml(text, file);
  } else if (contains(text, "<system") || contains(text, "<cpu")) {
    read_nccl_xml(text, file);
  } else if (contains(text, "GPU0")) {
    read_nvidia_smi(text, file);
  } else {
    throw InputError(
        "{}:1: this is not hwloc XML, NCCL topology XML or the output of `nvidia-smi topo -m`, in "
        "UTF-8.\n  Write one on the node with `lstopo --of xml node.xml`.",
        file.name);
  }
}

// complete_devices and complete_gpu_links return the keys that the file overrides.
Names complete_devices(NodeFile& file, int adapters_if_none) {
  if (!file.has_devices) {
    file.warn("has no PCI devices, so node.gpus, node.nics and node.pcie give them");
    generate_devices(file.system, adapters_if_none, file.node);
    return {};
  }
  if (!file.has_pcie_rates) {
    file.warn(fmt::format("lacks the rates of PCIe links, so node.pcie.bandwidth ({}) gives them",
                          format_bandwidth(file.system.get(param::pcie_bandwidth))));
  }
  Names replaced{param::pcie_switches.key};
  if (file.node.adapters.empty()) {
    file.warn(fmt::format("has no RDMA adapter, so the node is given {}", adapters_if_none));
    generate_adapters_on_root_ports(file.system, adapters_if_none, file.node);
  } else if (file.has_pcie_rates) {
    replaced.push_back(param::pcie_bandwidth.key);
  }
  return replaced;
}

Names complete_gpu_links(NodeFile& file) {
  if (!file.has_gpu_links && file.node.gpus.size() > 1) {
    file.warn(fmt::format("has no NVLinks, so node.nvlink.topology ({}) joins its GPUs",
                          file.system.get(param::nvlink_topology)));
    generate_nvlinks(file.system, file.node);
    return {};
  }
  Names replaced{param::nvlink_topology.key, param::nvlink_pairs.key, "node.nvlink.to_socket"};
  if (file.has_gpu_link_rates) replaced.push_back(param::nvlink_bandwidth.key);
  return replaced;
}

}  // namespace

Node import_node(const System& system, int adapters_if_none, Warnings& warnings) {
  const FileName path = system.get(param::node_import);
  NodeFile file{system, printable(path), warnings};
  read(path, file);
  file.require_within_limits();
  for (const Names& replaced :
       {complete_devices(file, adapters_if_none), complete_gpu_links(file)}) {
    system.warn_unused(replaced, param::node_import.key, "node.import takes its place", warnings);
  }
  const auto warn_if_overridden = [&](const Param<int>& key, std::size_t count) {
    if (std::cmp_equal(system.get(key), count)) return;
    system.warn_unused({key.key}, param::node_import.key,
                       fmt::format("node.import gives {}", count), warnings);
  };
  warn_if_overridden(param::sockets, file.node.sockets);
  warn_if_overridden(param::gpus, file.node.gpus.size());
  warn_if_overridden(param::nics, file.node.adapters.size());
  return std::move(file.node);
}

}  // namespace collsim
