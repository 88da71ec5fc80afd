#include "models/machine/cluster.hpp"

#include "models/fabric/generated.hpp"
#include "models/fabric/params.hpp"
#include "models/machine/disturbance_params.hpp"

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/machine/params.hpp"
#include "models/node/imported.hpp"
#include "models/node/params.hpp"
#include "models/system/technology.hpp"

namespace collsim {
namespace {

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

void warn_slow_buses(const System& system, const ImportedFabric* fabric, const Node& node,
                     Warnings& warnings) {
  Names slow;
  std::string rates;
  for (int rail = 0; rail < std::ssize(node.adapters); ++rail) {
    const PcieDevice& adapter = node.adapters[static_cast<std::size_t>(rail)];
    const Bandwidth bus = node.pcie[adapter.pcie.back()];
    const Bandwidth cable =
        fabric != nullptr ? fabric->default_rate(rail) : system.get(param::link_bandwidth);
    if (!(bus < std::min(cable, adapter.port_rate)) || cable.unlimited()) continue;
    if (slow.empty())
      rates = fmt::format("{} against {}", format_bandwidth(bus), format_bandwidth(cable));
    slow.push_back(adapter.name);
  }
  if (slow.empty()) return;
  const FileName file = system.get(param::node_import);
  warnings.push_back(
      fmt::format("{} makes PCIe slower than the cable for {}: {}.",
                  file.empty() ? system.cite(param::pcie_bandwidth.key) : printable(file),
                  join_some(slow), rates));
}

void apply_down_ports(const System& system, const std::string& file, Node& node,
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
      fabric != nullptr ? std::min(fabric->rails(), param::max_devices) : system.get(param::nics);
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
    apply_down_ports(system, file, node, warnings);
  }
  return node;
}

// An imported fabric's rates override the node's port rates. Otherwise the slower of port and cable
// applies.
void resolve_port_rates(const System& system, const ImportedFabric* fabric, Node& node,
                        Warnings& warnings) {
  std::vector<std::string> odd;
  for (int rail = 0; rail < std::ssize(node.adapters); ++rail) {
    PcieDevice& adapter = node.adapters[static_cast<std::size_t>(rail)];
    const Bandwidth cable =
        fabric != nullptr ? fabric->default_rate(rail) : system.get(param::link_bandwidth);
    if (!adapter.port_rate.unlimited() &&
        (adapter.port_rate * 1.03 < cable || cable * 1.03 < adapter.port_rate)) {
      odd.push_back(fmt::format("{} ({} against {})", adapter.name,
                                format_bandwidth(adapter.port_rate), format_bandwidth(cable)));
    }
    if (fabric != nullptr) adapter.port_rate = {};
  }
  if (odd.empty()) return;
  warnings.push_back(fmt::format(
      "{} gives {} another rate than its cable's{}; {}.", printable(system.get(param::node_import)),
      odd.front(), odd.size() > 1 ? fmt::format(", and so for {} more", odd.size() - 1) : "",
      fabric != nullptr ? "the fabric's file decides"
                        : "the lower holds, and fabric.link.bandwidth sets the cable's"));
}

void check_congestion(const System& system) {
  const Technology& technology = technology_named(system.get(param::technology));
  if (technology.may_be_lossless || system.get(param::congestion) != "lossless") return;
  throw InputError("{} is lossless, but {} never runs without its congestion control.",
                   system.cite(param::congestion.key), technology.name);
}

}  // namespace

Cluster::Cluster(System system)
    : system_(std::move(system)),
      imported_(open_fabric_and_node()),
      node_topology_(system_, node_) {
  // Validating a key does not count as reading it.
  system_.deferred_reads().collect([&] {
    warn_slow_buses(system_, imported_.get(), node_, warnings_);
    check_congestion(system_);
    if (system_.get(param::noise_duration) >= system_.get(param::noise_period)) {
      throw InputError("{} is not shorter than noise.period, so no core would ever run.",
                       system_.cite(param::noise_duration.key));
    }
  });
}

// The fabric is read first if its file gives the adapters per host; otherwise the node is.
std::shared_ptr<const ImportedFabric> Cluster::open_fabric_and_node() {
  DeferredReads node_keys = system_.deferred_reads();
  DeferredReads only_checked = system_.deferred_reads();
  bool has_node = false;
  const auto add_node = [&](const ImportedFabric* fabric) {
    node_ = node_keys.collect([&] { return open_node(system_, fabric, warnings_); });
    only_checked.collect([&] { resolve_port_rates(system_, fabric, node_, warnings_); });
    has_node = true;
    return rails();
  };
  std::shared_ptr<const ImportedFabric> fabric;
  if (system_.get(param::fabric_import).empty()) {
    only_checked.collect([&] { check_generated_fabric(system_, warnings_); });
  } else {
    fabric = fabric_keys_.collect(
        [&] { return import_fabric(system_, [&] { return add_node(nullptr); }, warnings_); });
  }
  if (!has_node) add_node(fabric.get());
  node_keys.commit();
  return fabric;
}

int Cluster::max_ranks_on_gpus() const {
  return gpus() == 0 ? 0 : gpus() * system_.get(param::ranks_per_gpu);
}

int Cluster::default_nodes() const {
  // A node count set in an earlier layer than the import was meant for another fabric.
  if (imported_ && !system_.set_since(param::nodes.key, param::fabric_import.key)) {
    return imported_->nodes();
  }
  return system_.get(param::nodes);
}

}  // namespace collsim
