#include "models/machine/offloads.hpp"

#include "models/fabric/routing/switch_tree.hpp"

namespace collsim {
namespace {

using Links = std::vector<std::size_t>;

std::vector<Port> ports_of(const Machine& machine, const Members& members) {
  std::vector<Port> ports;
  ports.reserve(members.size());
  for (const Endpoint member : members) ports.push_back(machine.working_port_of(member));
  return ports;
}

// A group's tree, and the ways between its members' buffers and the root.
struct Tree {
  const Machine& machine;
  const Members& members;
  bool rdma;
  const SwitchMap& map = machine.switch_map();
  SwitchTree switches{map, ports_of(machine, members),
                      static_cast<std::size_t>(machine.port_of(members.front()).rail)};

  [[nodiscard]] Links way_up(Endpoint member) const {
    const SwitchMap::Exit cable = map.uplink(map.graph().device_of(machine.working_port_of(member)))
                                      .value_or(SwitchMap::Exit{});
    Links links{cable.link};
    for (auto at = cable.peer; at != switches.root; at = switches.branches.at(at).parent)
      links.push_back(switches.branches.at(at).link);
    return links;
  }
  void add_up(Endpoint member, std::span<const std::size_t> links, Route& route) const {
    machine.add_node_hops(member.node, machine.place_of(member), machine.adapter_of(member), route,
                          rdma);
    for (const std::size_t link : links) route.latency += map.cross(link, 1, route);
  }
  void add_down(Endpoint member, std::span<const std::size_t> links, Route& route) const {
    for (const std::size_t link : links) route.latency += map.cross(link ^ 1U, 1, route);
    machine.add_node_hops(member.node, machine.adapter_of(member), machine.place_of(member), route,
                          rdma);
  }
};

// Up to the root and back, for the member that takes the longest.
struct RoundTrip {
  Route route;
  std::int64_t levels = 0;
};

RoundTrip slowest_round_trip(const Tree& tree) {
  RoundTrip slowest;
  for (const Endpoint member : tree.members) {
    const Links links = tree.way_up(member);
    RoundTrip trip{{}, std::ssize(links)};
    tree.add_up(member, links, trip.route);
    tree.add_down(member, links, trip.route);
    if (std::pair(trip.levels, trip.route.latency) >
        std::pair(slowest.levels, slowest.route.latency))
      slowest = trip;
  }
  return slowest;
}

Route whole_of(const Tree& tree) {
  Route route;
  for (const Endpoint member : tree.members) {
    const Links cable{tree.way_up(member).front()};
    tree.add_up(member, cable, route);
    tree.add_down(member, cable, route);
  }
  for (const auto& [chip, branch] : tree.switches.branches) {
    for (const std::size_t link : {branch.link, branch.link ^ 1U}) tree.map.cross(link, 1, route);
  }
  route.merge();
  return route;
}

Bytes with_losses(Bytes bytes, Fraction efficiency) {
  return static_cast<Bytes>(static_cast<double>(bytes) / efficiency.value);
}

}  // namespace

OffloadCosts sharp_allreduce(const Machine& machine, const Members& members, Bytes bytes) {
  const System& system = machine.cluster().system();
  const Tree tree{machine, members, true};
  const RoundTrip trip = slowest_round_trip(tree);
  OffloadCosts group{.switches = {tree.switches.root},
                     .streams = system.get(param::sharp_streams) > 0 && bytes > 0 &&
                                bytes >= system.get(param::sharp_stream_from)};
  for (const auto& [chip, branch] : tree.switches.branches) group.switches.push_back(chip);
  const Bytes piece = group.streams ? bytes : std::min(bytes, system.get(param::sharp_payload));
  MessageCosts& costs = group.costs;
  costs = machine.costs().message_costs(
      {.verb = Verb::put, .on_gpu = members.front().on_gpu, .bytes = piece}, trip.route);
  costs.latency += costs.issue_time + trip.levels * system.get(param::sharp_latency);
  if (group.streams) {
    costs.wire_bytes = with_losses(costs.wire_bytes, system.get(param::sharp_efficiency));
    group.route = whole_of(tree);
    return group;
  }
  // Each level stores a piece before it reduces it. A piece leaves when the host is ready for it,
  // and the one a window ahead has come back.
  const Time on_wire = whole_of(tree).narrowest().time_for(std::exchange(costs.wire_bytes, 0));
  costs.latency += (trip.levels + 1) * on_wire;
  const double round = to_seconds(costs.post + costs.latency + costs.deliver);
  const double gap = to_seconds(std::max({costs.post + costs.deliver, costs.issue_time, on_wire}));
  const auto window = static_cast<Bytes>(system.get(param::sharp_outstanding));
  const Bytes later = bytes == 0 ? 0 : (bytes - 1) / piece;
  const Bytes windows = later / window;
  costs.latency += from_seconds(static_cast<double>(windows) *
                                    std::max(round, static_cast<double>(window) * gap) +
                                static_cast<double>(later % window) * gap);
  return group;
}

OffloadCosts multicast(const Machine& machine, const Members& members, std::size_t root,
                       Bytes bytes) {
  const Tree tree{machine, members, false};
  const Links from_root = tree.way_up(members[root]);
  OffloadCosts group;
  tree.add_up(members[root], from_root, group.route);
  for (const auto& [chip, branch] : tree.switches.branches) {
    if (std::ranges::count(from_root, branch.link) == 0)
      tree.map.cross(branch.link ^ 1U, 1, group.route);
  }
  Route slowest;
  for (std::size_t index = 0; index < members.size(); ++index) {
    if (index == root) continue;
    Links up = from_root;
    Links down = tree.way_up(members[index]);
    tree.add_down(members[index], std::span(down).first(1), group.route);
    for (; up.size() > 1 && up.back() == down.back(); down.pop_back()) up.pop_back();
    Route route;
    tree.add_up(members[root], up, route);
    tree.add_down(members[index], down, route);
    if (route.latency >= slowest.latency) slowest = route;
  }
  group.route.merge();
  group.costs = machine.costs().message_costs(
      {.verb = Verb::put, .on_gpu = members[root].on_gpu, .qp_type = QpType::ud, .bytes = bytes},
      slowest);
  group.costs.latency += group.costs.issue_time;
  group.costs.wire_bytes +=
      group.costs.packets * machine.cluster().system().get(param::multicast_header);
  return group;
}

OffloadCosts nvls_exchange(const Machine& machine, const Members& members, NvlsWay way, Bytes bytes,
                           int heads) {
  const NodeTopology::Place nvswitch = machine.cluster().node_topology().nvswitch();
  OffloadCosts group;
  Route one;
  // A head also moves its own share the other way.
  const auto add = [&](Endpoint member, bool is_up, bool is_head) {
    const bool has_all = way == NvlsWay::both || is_up == (way == NvlsWay::up);
    if (!has_all && !is_head) return;
    const std::size_t first = group.route.hops.size();
    const NodeTopology::Place gpu = machine.place_of(member);
    machine.add_node_hops(member.node, is_up ? gpu : nvswitch, is_up ? nvswitch : gpu, group.route);
    for (std::size_t hop = first; !has_all && hop < group.route.hops.size(); ++hop)
      group.route.hops[hop].share /= static_cast<float>(heads);
  };
  for (int index = 0; const Endpoint member : members) {
    add(member, true, index < heads);
    add(member, false, index++ < heads);
  }
  group.route.merge();
  machine.add_node_hops(members.front().node, machine.place_of(members.front()), nvswitch, one);
  bytes = with_losses(bytes, machine.cluster().system().get(param::nvls_efficiency));
  group.costs = machine.costs().message_costs(
      {.verb = Verb::put, .locality = PeerLocality::same_node, .on_gpu = true, .bytes = bytes},
      one);
  // A reduction and then a multicast cross the switch in turn.
  if (way == NvlsWay::both) group.costs.latency *= 2;
  return group;
}

OffloadCosts nvls_allreduce(const Machine& machine, const Members& members, Bytes bytes) {
  const System& system = machine.cluster().system();
  // A GPU's own share goes through the switch like any other GPU's.
  const Bytes share = bytes / members.size();
  OffloadCosts group = nvls_exchange(machine, members, NvlsWay::both, bytes + share, 0);
  // Nothing is multicast until the first chunk of each share has been reduced.
  const Bytes first_chunks = members.size() * std::min(share, system.get(param::nvls_chunk));
  group.costs.add_pause(group.route, group.route.narrowest().time_for(with_losses(
                                         first_chunks, system.get(param::nvls_efficiency))));
  return group;
}

void add_packing(const Machine& machine, const Transfer& data, OffloadCosts& group) {
  if (!data.is_strided()) return;
  const Time packing = machine.costs().host_copy(data, data.bytes);
  group.costs.post += packing;
  group.costs.deliver += packing;
}

}  // namespace collsim
