#include "models/machine/machine.hpp"

#include "models/base/errors.hpp"
#include "models/fabric/generated.hpp"
#include "models/fabric/params.hpp"
#include "models/machine/disturbance_params.hpp"
#include "models/machine/failover.hpp"
#include "models/node/params.hpp"

namespace collsim {
namespace {

std::shared_ptr<const Fabric> fabric_for(const Cluster& cluster, int nodes) {
  if (!cluster.imported()) return generate_fabric(cluster.system(), nodes, cluster.rails());
  cluster.imported()->require(nodes);
  return cluster.imported();
}

Bandwidth adapter_bus(const Cluster& cluster) {
  const Node& node = cluster.node();
  Bandwidth fastest{0};
  for (const PcieDevice& adapter : node.adapters)
    fastest = std::max(fastest, node.pcie[adapter.pcie.back()]);
  return fastest * cluster.system().get(param::pcie_efficiency).value;
}

}  // namespace

Machine::Machine(const Cluster& cluster, Shape shape, bool has_faults)
    : cluster_(cluster),
      shape_(std::move(shape)),
      costs_(cluster.system(), adapter_bus(cluster)),
      core_rate_(cluster.system().deferred_reads().collect([&] { return costs_.copying(false); })),
      bindings_(bind_ranks(cluster, shape_.ranks_per_node)),
      nodes_(choose_nodes(shape_, cluster.system().get(param::background_nodes))),
      extent_(number(std::ranges::max(nodes_)) + 1),
      has_nvswitch_(cluster.has_nvswitch()),
      domain_(cluster.system().tracked(param::nvlink_domain)),
      stripes_(cluster.system().tracked(param::stripes)),
      gpu_stripes_(cluster.system().tracked(param::gpu_stripes)),
      pxn_(cluster.system().tracked(param::pxn)),
      pxn_to_socket_(cluster.system().tracked(param::pxn_to_socket)),
      fabric_keys_(cluster.fabric_keys()),
      fabric_(fabric_keys_.collect([&] { return fabric_for(cluster, extent_); })),
      is_lossless_(fabric_keys_.collect(
          [&] { return cluster.system().get(param::congestion) == "lossless"; })),
      fabric_links_(fabric_->links()),
      links_per_node_(cluster.node_topology().links().size() +
                      (core_rate_.unlimited() ? 0 : bindings_.size())) {
  if (links() > max_links) {
    throw InputError("{} nodes of this system have {} links, past the limit of {}.", extent_,
                     links(), max_links);
  }
  fabric_keys_.collect([&] {
    if (cluster.imported()) require_connected({});
    plan_routes(has_faults ? read_cable_faults(cluster.system(), *fabric_)
                           : std::vector<CableFault>());
  });
}

BillOfMaterials Machine::bill_of_materials() const {
  const Fabric::DeviceCounts counts = fabric().device_counts();
  return {shape_.nodes, counts.switches, counts.cables, counts.nodes * cluster_.rails(),
          std::string(cluster_.system().get(param::technology))};
}

const Machine& Machine::without_faults() const {
  if (link_faults_.empty() && later_faults_.empty()) return *this;
  if (!without_faults_)
    without_faults_ = std::make_shared<Machine>(Machine(cluster_, shape_, false));
  return *without_faults_;
}

void Machine::plan_routes(const std::vector<CableFault>& faults) {
  for (const CableFault& fault : faults) {
    if (fault.time == Time{}) {
      link_faults_[fault.cable] = fault.rate;
    } else {
      later_faults_.push_back(fault);
    }
  }
  // Listing the cables that will fail later stops the router from exploiting the fabric's symmetry.
  LinkFaults known = link_faults_;
  for (const CableFault& fault : later_faults_)
    known.try_emplace(fault.cable, fabric_->graph().cables[fault.cable].total());
  epochs_.push_back(epoch_with({}, known));

  std::map<Time, std::vector<CableFault>> by_notice;
  for (const CableFault& fault : later_faults_) {
    if (fault.is_failure())
      by_notice[fault.time + cluster_.system().get(param::recovery)].push_back(fault);
    if (!fault.is_failure() && epochs_.front().router->spreads())
      by_notice[fault.time].push_back(fault);
  }
  for (const auto& [time, noticed] : by_notice) {
    for (const CableFault& fault : noticed) known[fault.cable] = fault.rate;
    epochs_.push_back(epoch_with(time, known));
  }
  if (!known.empty()) require_connected(known);
}

Machine::Epoch Machine::epoch_with(Time start, const LinkFaults& link_faults) const {
  Epoch epoch{start, fabric_->router(link_faults, shape_.seed)};
  if (std::ranges::count(link_faults, Bandwidth{0}, &LinkFaults::value_type::second) == 0)
    return epoch;
  const Failover failover(SwitchMap(*fabric_, link_faults), cluster_.node(), nodes_);
  if (failover.has_dead_adapters()) epoch.failover = std::make_shared<Failover>(failover);
  return epoch;
}

void Machine::require_connected(const LinkFaults& link_faults) const {
  const SwitchMap map(*fabric_, link_faults);
  const Failover failover(map, cluster_.node(), nodes_);
  for (const NodeId node : nodes_) {
    const NodeId other = node == nodes_.front() ? nodes_.back() : nodes_.front();
    if (other != node && failover.working_rails({node}).empty())
      throw_partitioned(map, {other}, {node}, !link_faults.empty());
  }
  for (int rail = 0; rail < cluster_.rails(); ++rail) {
    // A partition on a rail that no rank is bound to is reported only if a message uses the rail.
    const auto uses_it = [&](const RankBinding& binding) {
      return (rail - binding.rail + cluster_.rails()) % cluster_.rails() < stripes();
    };
    if (!link_faults.empty() && std::ranges::none_of(bindings_, uses_it)) continue;
    const auto component_of = [&](Port port) {
      return map.component_of(map.graph().device_of(port));
    };
    std::optional<Port> first;
    for (const NodeId node : nodes_) {
      const Port port{node, rail};
      if (failover.is_dead(port)) continue;
      if (!first) first = port;
      if (component_of(port) != component_of(*first))
        throw_partitioned(map, *first, port, !link_faults.empty());
    }
  }
}

void Machine::throw_partitioned(const SwitchMap& map, Port from, Port to, bool by_faults) const {
  const std::string what =
      fmt::format("node {} is unreachable from node {}", host_name(to.node), host_name(from.node));
  if (by_faults) {
    throw InputError("{} leaves the fabric partitioned: {}, on rail {}.",
                     cluster_.system().cite(param::failed.key), what, to.rail);
  }
  const Device& source = map.graph().devices[map.graph().device_of(from)];
  const Device& target = map.graph().devices[map.graph().device_of(to)];
  throw InputError(
      "{}:{}: {}, as the fabric is partitioned.\n  No cables lead to its adapter {} from {} at "
      "line {}.",
      cluster_.imported()->file_name(), target.line, what, in_quotes(target.name()),
      in_quotes(source.name()), source.line);
}

const SwitchMap& Machine::switch_map() const {
  if (!switch_map_) switch_map_ = std::make_shared<SwitchMap>(fabric(), link_faults_);
  return *switch_map_;
}

LinkFaults Machine::permanent_faults() const {
  LinkFaults link_faults = link_faults_;
  for (auto& [cable, rate] : link_faults) rate = peak_bandwidth(static_cast<LinkId>(2 * cable));
  return link_faults;
}

Bandwidth Machine::peak_bandwidth(LinkId link) const {
  Bandwidth peak = bandwidth(link);
  for (const CableFault& fault : later_faults_) {
    if (is_in_fabric(link) && fault.cable == number(link) / 2) peak = std::max(peak, fault.rate);
  }
  return peak;
}

std::string Machine::host_name(NodeId node) const {
  return cluster_.imported() ? cluster_.imported()->host_name(node) : generated_host_name(node);
}

Bandwidth Machine::bandwidth(LinkId link) const {
  if (is_in_fabric(link)) {
    const auto fault = link_faults_.find(number(link) / 2);
    return fault != link_faults_.end() ? fault->second : fabric_->bandwidth(link);
  }
  const std::size_t local = (number(link) - fabric_links_) % links_per_node_;
  const std::vector<NodeTopology::Link>& node_topology = cluster_.node_topology().links();
  return local < node_topology.size() ? node_topology[local].rate : core_rate_;
}

std::string Machine::name_of(LinkId link) const {
  if (is_in_fabric(link)) return fabric_->graph().name_of(link);
  const std::size_t local = (number(link) - fabric_links_) % links_per_node_;
  const std::vector<NodeTopology::Link>& node_topology = cluster_.node_topology().links();
  return fmt::format("{}: {}", host_name(node_of(link)),
                     local < node_topology.size()
                         ? node_topology[local].name
                         : fmt::format("core {}", local - node_topology.size()));
}

}  // namespace collsim
