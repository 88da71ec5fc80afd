#include "models/machine/machine.hpp"

#include <random>

#include "models/fabric/generated.hpp"
#include "models/units/errors.hpp"

namespace collsim {
namespace {

std::shared_ptr<const Fabric> fabric_for(const Cluster& cluster, int nodes) {
  if (!cluster.imported()) return generate_fabric(cluster.system(), nodes, cluster.rails());
  cluster.imported()->require(nodes, cluster.rails());
  return cluster.imported();
}

// Each rank takes the nearest adapter, and of equally near ones the least used.
std::vector<Machine::Seat> seat_ranks(const Node& node, std::size_t ranks) {
  std::vector<Machine::Seat> seats;
  std::vector<int> users(node.adapters.size());
  for (std::size_t slot = 0; slot < ranks; ++slot) {
    const PcieDevice core{{}, slot * node.sockets / ranks, {}};
    const PcieDevice& home = ranks <= node.gpus.size() ? node.gpus[slot] : core;
    const auto remoteness = [&](std::size_t rail) {
      const PcieDevice& adapter = node.adapters[rail];
      return std::tuple(adapter.socket != home.socket, shared_pcie_links(home, adapter) == 0,
                        users[rail]);
    };
    std::size_t best = 0;
    for (std::size_t rail = 1; rail < users.size(); ++rail) {
      if (remoteness(rail) < remoteness(best)) best = rail;
    }
    ++users[best];
    seats.push_back({home.socket, static_cast<int>(best)});
  }
  return seats;
}

// std::shuffle differs between standard libraries, and a seed must mean the same everywhere.
std::vector<NodeId> shuffled_nodes(int count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<NodeId> nodes;
  for (int node = 0; node < count; ++node) {
    nodes.push_back(NodeId{node});
    std::swap(nodes.back(), nodes[random() % nodes.size()]);
  }
  return nodes;
}

}  // namespace

Machine::Machine(const Cluster& cluster, const Shape& shape)
    : cluster_(cluster),
      shape_(shape),
      costs_(cluster.system()),
      fabric_(fabric_for(cluster, shape.nodes)),
      seats_(seat_ranks(cluster.node(), static_cast<std::size_t>(shape.ranks_per_node))),
      fabric_links_(fabric_->links()),
      links_per_node_(cluster.interior().links().size() +
                      (costs_.copying(false).unlimited() ? 0 : seats_.size())) {
  if (links() > most_links) {
    throw InputError("{} nodes of this system have {} links, past the limit of {}.", shape.nodes,
                     links(), most_links);
  }
  if (shape.shuffle_seed) placement_ = shuffled_nodes(shape.nodes, *shape.shuffle_seed);
}

Bandwidth Machine::bandwidth(LinkId link) const {
  if (number(link) < fabric_links_) return fabric_->bandwidth(link);
  const std::size_t local = (number(link) - fabric_links_) % links_per_node_;
  const std::vector<Bandwidth>& interior = cluster_.interior().links();
  return local < interior.size() ? interior[local] : costs_.copying(false);
}

Interior::Place Machine::place_of(Endpoint endpoint) const {
  return endpoint.on_gpu ? cluster_.interior().gpu(endpoint.slot)
                         : Interior::memory(seats_[endpoint.slot].socket);
}

void Machine::add_interior(NodeId node, Interior::Place from, Interior::Place to,
                           Route& route) const {
  const Route& path = cluster_.interior().path(from, to);
  for (const LinkId link : path.links) {
    route.links.push_back(static_cast<LinkId>(first_link_of(node) + number(link)));
  }
  route.latency += path.latency;
  route.narrowest = std::min(route.narrowest, path.narrowest);
}

void Machine::route(Endpoint from, Endpoint to, Route& route) const {
  route.clear();
  const Interior& interior = cluster_.interior();
  if (from.node == to.node) {
    if (from == to) return;
    add_interior(from.node, place_of(from), place_of(to), route);
    // Between host buffers, the receiver's core does the copying.
    if (!from.on_gpu && !to.on_gpu) {
      route.add(first_link_of(to.node) + interior.links().size() + to.slot, costs_.copying(false));
    }
    return;
  }
  const Port out = port_of(from);
  const Port in = port_of(to);
  add_interior(from.node, place_of(from), interior.adapter(static_cast<std::size_t>(out.rail)),
               route);
  fabric_->route(out, in, route);
  add_interior(to.node, interior.adapter(static_cast<std::size_t>(in.rail)), place_of(to), route);
}

}  // namespace collsim
