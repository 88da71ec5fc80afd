// From two endpoints to the links between them.
#include "models/base/errors.hpp"
#include "models/base/hash.hpp"
#include "models/machine/disturbance_params.hpp"
#include "models/machine/failover.hpp"
#include "models/machine/machine.hpp"

namespace collsim {
namespace {

// Divides a message evenly among `count` ways, each of which `add_way` appends. The message has the
// latency of the longest.
void add_in_parallel(Route& route, std::size_t count, const auto& add_way) {
  const Time before = route.latency;
  const std::size_t first = route.hops.size();
  Time longest{};
  for (std::size_t way = 0; way < count; ++way) {
    route.latency = before;
    add_way(way);
    longest = std::max(longest, route.latency);
  }
  route.latency = longest;
  for (Hop& hop : std::span(route.hops).subspan(first)) hop.share /= static_cast<float>(count);
  if (count > 1) route.merge(first);
}

}  // namespace

bool Machine::is_near(int slot, int rail) const {
  const Node& node = cluster_.node();
  const std::size_t gpu = bindings_[static_cast<std::size_t>(slot)].gpu;
  // Behind a coherent link to the CPU, a GPU is as near to its own adapter as it can be to any.
  if (node.gpu_to_socket.contains(gpu))
    return rail == bindings_[static_cast<std::size_t>(slot)].rail;
  return distance_between(node.gpus.at(gpu), node.adapters.at(static_cast<std::size_t>(rail))) <=
         Distance::pxb;
}

bool Machine::finds_relays() const {
  const auto slots = static_cast<int>(bindings_.size());
  if (slots < 2 || slots > cluster_.gpus() || (!has_nvswitch_ && rings_.empty())) return false;
  for (int slot = 0; slot < slots; ++slot) {
    if (!is_near(slot, bindings_[static_cast<std::size_t>(slot)].rail)) return false;
  }
  return true;
}

void Machine::add_node_hops(NodeId node, NodeTopology::Place from, NodeTopology::Place to,
                            Route& route, bool rdma) const {
  const Route& path = cluster_.node_topology().path(from, to, rdma);
  for (Hop hop : path.hops) {
    hop.link = static_cast<LinkId>(first_link_of(node) + number(hop.link));
    route.hops.push_back(hop);
  }
  route.latency += path.latency;
  route.between = std::min(route.between, path.between);
  for (std::size_t way = 0; way < route.copies.size(); ++way)
    route.copies.at(way) = std::max(route.copies.at(way), path.copies.at(way));
}

void Machine::add_fabric(Endpoint from, Endpoint to, Route& route, RouteSpec spec,
                         const Epoch& epoch) const {
  fabric_keys_.commit();
  Port source = port_of(from);
  if (spec.queue_pairs == 0) {
    epoch.router->route(source, port_of(to), route);
    return;
  }
  const std::uint64_t ranks = hash_mix(std::uint64_t{from.slot} << 16U, to.slot);
  add_in_parallel(route, spec.queue_pairs, [&](std::size_t queue_pair) {
    source.entropy =
        static_cast<std::uint32_t>(hash_mix(ranks, spec.first_queue_pair + queue_pair));
    epoch.router->route(source, port_of(to), route);
  });
}

void Machine::add_between_adapters(Endpoint from, Endpoint to, Route& route, RouteSpec spec,
                                   const Epoch& epoch) const {
  if (spec.kind == RouteKind::fabric_only) {
    add_fabric(from, to, route, spec, epoch);
    return;
  }
  const bool rdma = spec.kind != RouteKind::staged;
  add_node_hops(from.node, place_of(from), adapter_of(from), route, rdma);
  const Time before = route.latency;
  const std::size_t first = route.hops.size();
  add_fabric(from, to, route, spec, epoch);
  route.fabric_latency = route.latency - before;
  if (from.on_gpu || to.on_gpu) route.between = std::min(route.between, route.narrowest(first));
  add_node_hops(to.node, adapter_of(to), place_of(to), route, rdma);
}

Port Machine::substitute_for(Port port) const {
  const Failover& failover = *epochs_.front().failover;
  if (!failover.is_dead(port)) return port;
  const std::vector<int> rails = failover.working_rails(port);
  return rails.empty() ? port : Port{port.node, rails.front()};
}

// A GPU that is near that adapter, and can take the place of `gpu`: itself, if it is near.
std::optional<Endpoint> Machine::relay_for(Endpoint gpu, int rail) const {
  for (std::size_t offset = 0; offset < (can_relay_ ? bindings_.size() : 1); ++offset) {
    const auto slot = static_cast<std::uint16_t>((gpu.slot + offset) % bindings_.size());
    if (is_near(slot, rail)) return Endpoint{gpu.node, slot, true, static_cast<std::int8_t>(rail)};
  }
  return std::nullopt;
}

// NCCL lays its rings over whichever adapters it finds, so a dead adapter's load spreads over all
// the others. The rings then enter by other GPUs, which adds no load to the NVLinks. UCX gives a
// rank the nearest adapter that works.
std::vector<Endpoint> Machine::substitutes_for(Endpoint own, Endpoint peer, bool spreads,
                                               const Failover& failover) const {
  if (failover.rails_meet() && !failover.is_dead(port_of(own))) return {own};
  // On separate rails, both ends must list the same ones in the same order.
  std::vector<int> rails = failover.working_rails(port_of(own));
  if (!failover.rails_meet())
    std::erase_if(rails, [&](int rail) { return failover.is_dead({peer.node, rail}); });
  if (rails.empty()) {
    throw InputError("{} leaves {} and {} no rail in common.",
                     cluster_.system().cite(param::failed.key), host_name(own.node),
                     host_name(peer.node));
  }
  std::vector<Endpoint> substitutes;
  for (const int rail : rails) {
    if (const auto relay = spreads ? relay_for(own, rail) : std::nullopt)
      substitutes.push_back(*relay);
  }
  own.rail = static_cast<std::int8_t>(rails.front());
  return substitutes.empty() ? std::vector{own} : substitutes;
}

void Machine::add_failover(Endpoint from, Endpoint to, Route& route, RouteSpec spec,
                           const Epoch& epoch) const {
  const Failover& failover = *epoch.failover;
  const bool spreads = spec.by_kernel && spec.kind != RouteKind::staged;
  if (!failover.rails_meet()) to.rail = static_cast<std::int8_t>(port_of(from).rail);
  const std::vector<Endpoint> sources = substitutes_for(from, to, spreads, failover);
  const std::vector<Endpoint> targets = substitutes_for(to, from, spreads, failover);
  add_in_parallel(route, std::max(sources.size(), targets.size()), [&](std::size_t way) {
    add_between_adapters(sources[way % sources.size()], targets[way % targets.size()], route, spec,
                         epoch);
  });
}

void Machine::add_between_nodes(Endpoint from, Endpoint to, Route& route, RouteSpec spec,
                                const Epoch& epoch) const {
  if (epoch.failover &&
      (epoch.failover->is_dead(port_of(from)) || epoch.failover->is_dead(port_of(to)))) {
    add_failover(from, to, route, spec, epoch);
  } else {
    add_between_adapters(from, to, route, spec, epoch);
  }
}

void Machine::add_stripes(Endpoint from, Endpoint to, Route& route, RouteSpec spec,
                          const Epoch& epoch) const {
  if (spec.stripes == 1) {
    add_between_nodes(from, to, route, spec, epoch);
    return;
  }
  add_in_parallel(route, spec.stripes, [&](std::size_t way) {
    const auto stripe = static_cast<int>(way);
    add_between_nodes(on_stripe(from, stripe), on_stripe(to, stripe), route, spec, epoch);
  });
}

void Machine::route(Endpoint from, Endpoint to, Route& route, RouteSpec spec,
                    std::size_t epoch) const {
  route.clear();
  if (spec.kind == RouteKind::fabric_only || locality(from, to) == PeerLocality::other_node) {
    const Endpoint relay{from.node, to.slot, true};
    const Failover* failover = epochs_[epoch].failover.get();
    // A message that a dead adapter would have sent needs no relay.
    if (spec.kind == RouteKind::relayed &&
        (failover == nullptr || !failover->is_dead(port_of(relay)))) {
      add_node_hops(from.node, place_of(from), place_of(relay), route);
      from = relay;
    }
    add_stripes(from, to, route, spec, epochs_[epoch]);
  } else if (from.node != to.node) {
    add_node_hops(from.node, place_of(from), cluster_.node_topology().nvswitch(), route);
    add_node_hops(to.node, cluster_.node_topology().nvswitch(), place_of(to), route);
  } else if (spec.kind == RouteKind::loopback) {
    add_node_hops(from.node, place_of(from), adapter_of(from), route);
    add_node_hops(to.node, adapter_of(from), place_of(to), route);
    route.merge();
  } else if (from != to) {
    add_node_hops(from.node, place_of(from), place_of(to), route);
    // Between host buffers, the receiver's core does the copying.
    if (!from.on_gpu && !to.on_gpu) {
      route.add(first_link_of(to.node) + cluster_.node_topology().links().size() + to.slot,
                costs_.copying(false));
    }
  }
}

}  // namespace collsim
