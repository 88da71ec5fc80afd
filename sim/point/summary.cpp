#include "sim/point/summary.hpp"

#include <set>

#include "models/fabric/params.hpp"
#include "sim/point/rank_map.hpp"

namespace collsim::sim {
namespace {

using Summary = detail::MachineSummary;

Summary::Path path_between(const Machine& machine, Endpoint from, Endpoint to) {
  Route route;
  machine.route(from, to, route, usual_route(machine, from, to));
  const PeerLocality locality = machine.locality(from, to);
  const auto seconds = [&](Bytes bytes) {
    return to_seconds(
        machine.costs()
            .message_costs({.locality = locality, .on_gpu = from.on_gpu, .bytes = bytes}, route)
            .idle_time(route));
  };
  const auto line_through = [&](Bytes first, Bytes second) {
    const double beta = (seconds(second) - seconds(first)) / static_cast<double>(second - first);
    return Summary::Line{seconds(first) - beta * static_cast<double>(first), beta};
  };
  constexpr Bytes span = 1 << 16;
  const Bytes limit = machine.costs().eager_limit(locality, from.on_gpu);
  Summary::Path path{.eager = {}, .rendezvous = line_through(limit + 1, limit + 1 + span)};
  if (limit > 0) {
    path.eager_limit = static_cast<double>(limit);
    path.eager = line_through(0, limit);
  }
  return path;
}

// The slowest path of any slot, since a step of an algorithm waits for its slowest message.
template <class PathFrom>
Summary::Path slowest_path(int slots, const PathFrom& path_from) {
  Summary::Path slowest = path_from(0);
  for (int slot = 1; slot < slots; ++slot) {
    const Summary::Path path = path_from(slot);
    if (path.rendezvous.beta > slowest.rendezvous.beta * (1 + 1e-6)) slowest = path;
  }
  return slowest;
}

void add_channels(const Machine& machine, Summary& summary) {
  const CostParams& params = machine.costs().params();
  summary.in_order = params.in_order();
  for (std::size_t protocol = 0; protocol < summary.protocols.size(); ++protocol) {
    summary.protocols.at(protocol) = {
        static_cast<double>(with_flags(120, static_cast<int>(protocol))) / 120,
        to_seconds(params.sync_latency() - params.channel_latencies.at(protocol)()),
        machine.costs().channel_rate(static_cast<int>(protocol), false).bytes_per_second,
        machine.costs().channel_rate(static_cast<int>(protocol), true).bytes_per_second};
  }
  const Node& node = machine.cluster().node();
  summary.has_nvlink_to_socket = !node.gpu_to_socket.empty();
  summary.has_pxn = machine.has_pxn();
  summary.mesh_rings = static_cast<int>(machine.rings().size());
  if (machine.cluster().has_nvswitch())
    summary.nvlink_bandwidth = node.gpu_to_switch.begin()->second.bytes_per_second;
  for (const auto& [pair, rate] : node.gpu_to_gpu) {
    if (pair.first == 0 && summary.mesh_rings > 0 && pair.second < machine.bindings().size())
      summary.nvlink_bandwidth += rate.bytes_per_second;
  }
  for (int slot = 0; const RankBinding& binding : machine.bindings())
    summary.adapters_are_near &= machine.is_near(slot++, binding.rail);
}

std::shared_ptr<const detail::FabricPositions> positions_of(const Machine& machine,
                                                            std::span<const NodeId> nodes) {
  if (nodes.size() < 2 || !machine.has_positions()) return nullptr;
  detail::FabricPositions positions{machine.fabric().torus_dimensions(), {}};
  positions.of_node.reserve(nodes.size());
  for (const NodeId node : nodes)
    positions.of_node.push_back(machine.fabric().position_of(node).value_or(0));
  return std::make_shared<const detail::FabricPositions>(std::move(positions));
}

void add_torus(const Machine& machine, std::span<const NodeId> nodes, Summary& summary) {
  const auto positions = positions_of(machine, nodes);
  if (!positions || summary.uneven) return;
  summary.torus = box_of(*positions, positions->of_node);
  summary.torus.ranks_per_switch *= summary.ranks_per_node;
  const Fabric& fabric = machine.fabric();
  const System& system = machine.cluster().system();
  summary.hop_latency = to_seconds(fabric.switch_latency() + system.get(param::link_latency));
  summary.cable_bandwidth = system.get(param::link_bandwidth).bytes_per_second;
}

}  // namespace

RouteSpec usual_route(const Machine& machine, Endpoint from, Endpoint to) {
  const bool may_stripe = from.on_gpu && from.node != to.node;
  return {.stripes = static_cast<std::uint8_t>(may_stripe ? machine.gpu_stripes() : 1)};
}

Offloads offloads_of(const Cluster& cluster) {
  const System& system = cluster.system();
  Offloads offloads;
  const auto offer = [&](Offload engine, bool is_there) {
    offloads.set(static_cast<std::size_t>(engine), is_there);
  };
  offer(Offload::sharp, system.get(param::sharp));
  offer(Offload::multicast, system.get(param::multicast));
  offer(Offload::nvls, system.get(param::nvls) && cluster.has_nvswitch());
  offer(Offload::core_direct, system.get(param::core_direct));
  return offloads;
}

Transport default_transport(const System& system, const std::optional<Library>& library,
                            int ranks) {
  const Transport usual = collsim::default_transport(system);
  if (!library) return usual;
  // NCCL keeps to the transport of the smallest jobs.
  if (library->name == Library::Name::nccl) return transport_for(system, usual, 0);
  const bool is_hybrid = library->name == Library::Name::mvapich &&
                         system.find(param::transport.key) == nullptr &&
                         ranks >= system.get(param::mvapich_hybrid_from);
  return is_hybrid ? Transport::hybrid : usual;
}

void require_valid_rank_faults(const System& system, int ranks) {
  read_rank_speeds(system, ranks);
  read_rank_delays(system, ranks);
}

Layout layout_of(const JobShape& shape) {
  if (shape.hosts.empty()) return {shape.nodes, shape.ranks_per_node};
  std::vector<int> nodes;
  nodes.reserve(shape.hosts.size());
  for (const NodeId host : shape.hosts) nodes.push_back(number(host));
  return collsim::layout_of(nodes);
}

Layout layout_on(const Machine& machine, Layout layout) {
  layout.rails = machine.cluster().rails();
  layout.rings = &machine.rings();
  layout.has_pxn = machine.has_pxn();
  layout.fabric = positions_of(machine, machine.nodes());
  if (machine.has_domains()) {
    std::vector<int> labels;
    for (const NodeId node : machine.nodes()) labels.push_back(machine.domain_of(node));
    layout.set_domains(std::move(labels));
  }
  return layout;
}

Summary summarize(const Machine& machine, Memory memory, bool cyclic) {
  Layout layout = layout_of(machine.shape());
  layout.cyclic = cyclic;
  return summarize(machine, memory, layout, {machine.nodes().begin(), machine.nodes().end()});
}

Summary summarize(const Machine& machine, Memory memory, const Layout& layout,
                  std::vector<NodeId> places) {
  if (!machine.link_faults().empty())
    return summarize(machine.without_faults(), memory, layout, std::move(places));
  const int slots = layout.ranks_per_node;
  const bool on_gpu = memory == Memory::gpu;
  const auto nodes = static_cast<int>(places.size());
  const bool is_shuffled = machine.shape().is_shuffled;
  if (is_shuffled) std::ranges::sort(places);
  const auto at = [&](int node, int slot) {
    return Endpoint{places[static_cast<std::size_t>(node)], static_cast<std::uint16_t>(slot),
                    on_gpu};
  };
  Summary summary;
  summary.cyclic = layout.cyclic;
  summary.uneven = layout.min_per_node() < layout.ranks_per_node;
  summary.offloads = offloads_of(machine.cluster());
  const CostParams& params = machine.costs().params();
  summary.overhead = to_seconds(on_gpu ? params.gpu_message_overhead()
                                       : params.send_overhead() + params.recv_overhead());
  summary.gamma = 1 / machine.costs().reducing(on_gpu).bytes_per_second;
  summary.copy = 1 / machine.costs().copying(on_gpu).bytes_per_second;
  summary.ranks_per_node = slots;
  summary.rails = machine.cluster().rails();
  if (on_gpu) add_channels(machine, summary);
  summary.on_gpu = on_gpu;
  summary.within_node = slowest_path(slots, [&](int slot) {
    return path_between(machine, at(0, slot), at(0, (slot + 1) % slots));
  });
  if (nodes == 1) return summary;
  summary.between_nodes = slowest_path(
      slots, [&](int slot) { return path_between(machine, at(0, slot), at(1, slot)); });

  Route route;
  std::set<int> rails;
  add_torus(machine, places, summary);
  RouteSpec spec = usual_route(machine, at(0, 0), at(1, 0));
  summary.node_bandwidth = 0;
  // The node with the fewest adapters in use sets the pace.
  for (int slot = 0; slot < layout.min_per_node(); ++slot) {
    machine.route(at(0, slot), at(1, slot), route, spec);
    if (rails.insert(machine.port_of(at(0, slot)).rail).second) {
      summary.node_bandwidth += route.narrowest().bytes_per_second;
    }
  }

  summary.adapters_in_use = static_cast<int>(rails.size());
  spec.kind = RouteKind::fabric_only;
  machine.route(at(0, 0), at(1, 0), route, spec);
  summary.adapter_bandwidth = route.narrowest().bytes_per_second;

  Fabric::LeafGroup group = machine.fabric().leaf_group();
  if (machine.locality(at(0, 0), at(1, 0)) == PeerLocality::same_node) {
    // The formulas treat an NVLink domain as a leaf, and the domain's NICs as uplinks.
    group.nodes = static_cast<int>(std::ranges::count_if(
        places, [&](NodeId node) { return machine.share_nvswitch(places[0], node); }));
    summary.nodes_per_domain = group.nodes;
    group.uplinks = route.narrowest() * group.nodes * static_cast<double>(rails.size());
  }
  if (nodes <= group.nodes) return summary;
  // Placed at random, a node's neighbours are on other leaves.
  summary.nodes_per_leaf = is_shuffled ? 1 : group.nodes;
  summary.leaf_bandwidth = group.uplinks.bytes_per_second / (is_shuffled ? group.nodes : 1);
  machine.route(at(0, 0), at(1, 0), route);
  const Time near = route.latency;
  machine.route(at(0, 0), at(nodes - 1, 0), route);
  summary.leaf_latency = to_seconds(std::max(route.latency - near, Time{}));
  return summary;
}

detail::MachineSummary summarize(const RankMap& rank_map, const RankGroup& rank_group) {
  const Layout& layout = rank_group.layout;
  std::vector<NodeId> places;
  places.reserve(static_cast<std::size_t>(layout.nodes));
  for (int node = 0; node < layout.nodes; ++node) {
    const WorldRank first = rank_group.members[static_cast<std::size_t>(layout.rank_at(node, 0))];
    places.push_back(rank_map.endpoint(first, Memory::host).node);
  }
  return summarize(rank_map.machine(), rank_map.point().job.memory, layout, std::move(places));
}

detail::MachineSummary emulated_summary(const Cluster& cluster, const Layout& layout,
                                        Memory memory) {
  const Machine machine(cluster, {layout.nodes, layout.ranks_per_node});
  // Real ranks may share a GPU, which no system describes.
  detail::MachineSummary summary = summarize(
      machine, layout.ranks_per_node <= cluster.max_ranks_on_gpus() ? memory : Memory::host,
      layout.cyclic);
  summary.offloads.reset();
  summary.torus = {};
  summary.rails = layout.rails;
  return summary;
}

}  // namespace collsim::sim
