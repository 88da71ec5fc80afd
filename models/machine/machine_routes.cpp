// From two endpoints to the links between them.
#include "models/machine/machine.hpp"

namespace collsim {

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

void Machine::add_fabric(Endpoint from, Endpoint to, Route& route, std::size_t epoch) const {
  fabric_keys_.commit();
  epochs_[epoch].router->route(port_of(from), port_of(to), route);
}

void Machine::add_between_nodes(Endpoint from, Endpoint to, Route& route, bool rdma,
                                std::size_t epoch) const {
  add_node_hops(from.node, place_of(from), adapter_of(from), route, rdma);
  const Time before = route.latency;
  const std::size_t first = route.hops.size();
  add_fabric(from, to, route, epoch);
  route.fabric_latency = route.latency - before;
  if (from.on_gpu || to.on_gpu) route.between = std::min(route.between, route.narrowest(first));
  add_node_hops(to.node, adapter_of(to), place_of(to), route, rdma);
}

void Machine::add_stripes(Endpoint from, Endpoint to, Route& route, std::size_t epoch) const {
  Time longest{};
  for (int stripe = 0; stripe < stripes(); ++stripe) {
    route.latency = {};
    add_between_nodes(on_stripe(from, stripe), on_stripe(to, stripe), route, true, epoch);
    longest = std::max(longest, route.latency);
  }
  route.latency = longest;
  for (Hop& hop : route.hops) hop.share /= static_cast<float>(stripes());
  route.merge();
}

void Machine::route(Endpoint from, Endpoint to, Route& route, RouteKind route_kind,
                    std::size_t epoch) const {
  route.clear();
  if (route_kind == RouteKind::fabric_only) {
    add_fabric(from, to, route, epoch);
  } else if (locality(from, to) == PeerLocality::other_node) {
    if (route_kind == RouteKind::striped) {
      add_stripes(from, to, route, epoch);
    } else if (route_kind == RouteKind::relayed) {
      const Endpoint relay{from.node, to.slot, true};
      add_node_hops(from.node, place_of(from), place_of(relay), route);
      add_between_nodes(relay, to, route, true, epoch);
    } else {
      add_between_nodes(from, to, route, route_kind != RouteKind::staged, epoch);
    }
  } else if (from.node != to.node) {
    add_node_hops(from.node, place_of(from), cluster_.node_topology().nvswitch(), route);
    add_node_hops(to.node, cluster_.node_topology().nvswitch(), place_of(to), route);
  } else if (route_kind == RouteKind::loopback) {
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
