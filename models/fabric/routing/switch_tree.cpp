#include "models/fabric/routing/switch_tree.hpp"

#include "models/base/errors.hpp"
#include "models/base/text.hpp"

namespace collsim {
namespace {

using Switch = SwitchMap::Switch;

SwitchMap::Exit step_towards(const SwitchMap& map, Switch from, Switch to, std::size_t salt) {
  const SwitchMap::Hops& hops = map.hops_to(to);
  std::vector<SwitchMap::Exit> nearer;
  for (const SwitchMap::Exit& exit : map.exits(from)) {
    if (hops[exit.peer] < hops[from]) nearer.push_back(exit);
  }
  return nearer[salt % nearer.size()];
}

}  // namespace

SwitchTree::SwitchTree(const SwitchMap& map, const std::vector<Port>& members, std::size_t salt) {
  const FabricGraph& graph = map.graph();
  const std::size_t island = map.component_of(graph.device_of(members.front()));
  std::vector<Switch> leaves;
  for (const Port member : members) {
    const std::size_t port = graph.device_of(member);
    leaves.push_back(map.uplink(port).value_or(SwitchMap::Exit{}).peer);
    if (leaves.back() != SwitchMap::no_switch && map.component_of(port) == island) continue;
    throw InputError(
        "an offload needs switches that join its group, but none joins {} to the others.",
        in_quotes(graph.devices[port].name()));
  }
  const SwitchMap::Hops& hops = map.hops_to(leaves.front());
  root = std::ranges::max(leaves, {}, [&](Switch leaf) { return hops[leaf]; });
  for (int steps = hops[root] / 2; steps > 0; --steps)
    root = step_towards(map, root, leaves.front(), salt).peer;

  for (Switch at : leaves) {
    while (at != root && !branches.contains(at)) {
      const SwitchMap::Exit exit = step_towards(map, at, root, salt);
      branches[std::exchange(at, exit.peer)] = {exit.link, exit.peer};
    }
  }
}

}  // namespace collsim
