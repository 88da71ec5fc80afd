#include "models/machine/cluster.hpp"

#include "models/fabric/generated.hpp"
#include "models/fabric/params.hpp"
#include "models/machine/params.hpp"
#include "models/node/imported.hpp"
#include "models/node/params.hpp"
#include "models/units/errors.hpp"
#include "models/units/text.hpp"

namespace collsim {
namespace {

std::shared_ptr<const ImportedFabric> open_fabric(const System& system, Warnings& warnings) {
  if (!system.get(param::fabric_import).empty()) return import_fabric(system, warnings);
  vet_generated_fabric(system, warnings);
  return nullptr;
}

Names down_adapters(const Node& node) {
  Names names;
  for (const PcieDevice& adapter : node.adapters) {
    if (adapter.is_down) names.push_back(adapter.name);
  }
  return names;
}

// The dump decides which adapters are cabled.
void pair_with_dump(const ImportedFabric& fabric, const std::string& file, Node& node,
                    Warnings& warnings) {
  const auto cabled = static_cast<std::size_t>(fabric.rails());
  if (cabled != node.adapters.size()) {
    const std::size_t used = std::min(cabled, node.adapters.size());
    warnings.push_back(
        fmt::format("{} has {}, but hosts in the dump have {} cabled; using the first {}.", file,
                    counted(node.adapters.size(), "adapter"), cabled, used));
    node.adapters.resize(used);
  }
  if (const Names down = down_adapters(node); !down.empty()) {
    warnings.push_back(fmt::format(
        "{} shows {} as down, but the dump decides, and has cables there.", file, join(down)));
  }
}

void name_slow_buses(const System& system, const ImportedFabric* fabric, const Node& node,
                     Warnings& warnings) {
  Names slow;
  std::string rates;
  for (int rail = 0; rail < std::ssize(node.adapters); ++rail) {
    const PcieDevice& adapter = node.adapters[static_cast<std::size_t>(rail)];
    const Bandwidth bus = node.pcie[adapter.pcie.back()];
    const Bandwidth cable =
        fabric != nullptr ? fabric->usual_rate(rail) : system.get(param::link_bandwidth);
    if (!(bus < cable)) continue;
    if (slow.empty())
      rates = fmt::format("{} against {}", format_bandwidth(bus), format_bandwidth(cable));
    slow.push_back(adapter.name);
  }
  if (slow.empty()) return;
  const FileName file = system.get(param::node_import);
  warnings.push_back(fmt::format(
      "{} makes PCIe slower than the cable for {}: {}.",
      file.empty() ? system.cite(param::pcie_bandwidth.key) : printable(file), join(slow), rates));
}

void settle_down_ports(const System& system, const std::string& file, Node& node,
                       Warnings& warnings) {
  const Names down = down_adapters(node);
  if (down.empty()) return;
  if (system.get(param::down_ports) == "cable") {
    warnings.push_back(
        fmt::format("{} shows {} as down, but the generated fabric cables every adapter. To leave "
                    "them out, set node.down_ports=skip.",
                    file, join(down)));
    return;
  }
  std::erase_if(node.adapters, [](const PcieDevice& adapter) { return adapter.is_down; });
  if (node.adapters.empty()) {
    throw InputError("{} is skip, but every adapter in {} is down.",
                     system.cite(param::down_ports.key), file);
  }
}

Node open_node(const System& system, const ImportedFabric* fabric, Warnings& warnings) {
  const int adapters =
      fabric != nullptr ? std::min(fabric->rails(), param::most_devices) : system.get(param::nics);
  const std::string file = printable(system.get(param::node_import));
  if (file.empty()) {
    if (system.find(param::nics.key) != nullptr && adapters != system.get(param::nics)) {
      warnings.push_back(
          fmt::format("{} is {}, but hosts in the dump have {}; the dump decides. `collsim topo` "
                      "shows which adapter each rank gets.",
                      system.cite(param::nics.key), system.get(param::nics),
                      counted(static_cast<std::size_t>(adapters), "cabled adapter")));
    }
    return generate_node(system, adapters);
  }
  Node node = import_node(system, adapters, warnings);
  if (fabric != nullptr) {
    pair_with_dump(*fabric, file, node, warnings);
  } else {
    settle_down_ports(system, file, node, warnings);
  }
  return node;
}

void name_idle_gpu_keys(const System& system, const Node& node, Warnings& warnings) {
  const bool has_nvlink =
      !node.gpu_to_gpu.empty() || !node.gpu_to_switch.empty() || !node.gpu_to_socket.empty();
  for (const AnyParam& param : all_params()) {
    const std::string_view key = key_of(param);
    if (!system.set_since(key, param::gpus.key)) continue;
    const bool of_nvlink = key.starts_with("node.nvlink.");
    if (node.gpus.empty() &&
        (of_nvlink || key.starts_with("gpu.") || key == param::gpudirect.key)) {
      warnings.push_back(system.cite(key) + " has no effect, as the node has no GPUs.");
    } else if (of_nvlink && !has_nvlink && key != param::nvlink_topology.key) {
      warnings.push_back(system.cite(key) + " has no effect, as the node has no NVLinks.");
    }
  }
}

}  // namespace

Cluster::Cluster(System system)
    : system_(std::move(system)),
      imported_(open_fabric(system_, warnings_)),
      node_(open_node(system_, imported_.get(), warnings_)),
      interior_(system_, node_) {
  name_slow_buses(system_, imported_.get(), node_, warnings_);
  name_idle_gpu_keys(system_, node_, warnings_);
}

int Cluster::default_nodes() const {
  // A count from further down was written for another fabric.
  if (imported_ && !system_.set_since(param::nodes.key, param::fabric_import.key)) {
    return imported_->lendable_nodes();
  }
  return system_.get(param::nodes);
}

}  // namespace collsim
