#include "sim/engine/turn_finder.hpp"

#include <numeric>

#include "models/fabric/routing/switch_map.hpp"

namespace collsim::sim {

std::unique_ptr<TurnFinder> make_turn_finder(const Machine& machine) {
  const bool uses_fabric = machine.nodes().size() + machine.other_nodes().size() > 1;
  return uses_fabric && machine.is_lossless() ? std::make_unique<TurnFinder>(machine) : nullptr;
}

TurnFinder::TurnFinder(const Machine& machine)
    : machine_(machine), router_(*machine.epochs().front().router) {
  const SwitchMap map(machine.fabric(), {});
  const FabricGraph& graph = map.graph();
  const SwitchMap::Hops hops = map.measure_from(map.leaves());
  const auto device_of = [&](SwitchMap::Switch chip) {
    return static_cast<std::size_t>(&map.device(chip) - graph.devices.data());
  };
  std::vector<SwitchMap::Switch> switches(map.switches());
  std::iota(switches.begin(), switches.end(), 0);
  for (const SwitchMap::Switch chip : switches) {
    for (const SwitchMap::Exit& exit : map.exits(chip))
      has_levels_ &= hops[exit.peer] != hops[chip];
  }
  std::ranges::stable_sort(switches, {}, [&](SwitchMap::Switch chip) { return hops[chip]; });
  heights_.resize(graph.devices.size());
  for (const SwitchMap::Switch chip : switches) {
    top_ = has_levels_ ? hops[chip] + 1U : top_ + 1;
    heights_[device_of(chip)] = top_;
  }
  tails_.reserve(2 * graph.cables.size());
  for (const Cable& cable : graph.cables) {
    for (const std::size_t end : cable.ends) tails_.push_back(static_cast<std::uint32_t>(end));
  }
}

std::uint32_t TurnFinder::stage_of(LinkId link) const {
  if (!is_cable(link)) return 2 * top_ + 1;
  const std::uint32_t height = heights_[tail_of(link)];
  return heights_[head_of(link)] > height ? height : 2 * top_ - height;
}

void TurnFinder::find(const Route& route, std::vector<Turn>& turns) {
  turns.clear();
  arrivals_.clear();
  for (std::uint32_t at = 0; at < route.hops.size(); ++at) {
    if (is_cable(route.hops[at].link)) arrivals_.push_back({head_of(route.hops[at].link), at});
  }
  std::ranges::sort(arrivals_);
  // A full bus in the receiving node stalls the cable that the data came by.
  LinkId last_cable = Turn::no_link;
  std::optional<NodeId> receiver;
  for (const Hop& hop : route.hops) {
    if (is_cable(hop.link)) {
      add_turns_into(hop, route, turns);
      if (heights_[head_of(hop.link)] == 0) last_cable = hop.link;
      continue;
    }
    const bool is_in_node = !machine_.is_in_fabric(hop.link);
    if (is_in_node && last_cable != Turn::no_link && !receiver)
      receiver = machine_.node_of(hop.link);
    const bool is_in_receiver = is_in_node && machine_.node_of(hop.link) == receiver;
    turns.push_back({is_in_receiver ? last_cable : Turn::no_link, hop.link, hop.share});
  }
}

// A switch mixes what arrives on its inputs evenly into its outputs.
void TurnFinder::add_turns_into(const Hop& output, const Route& route,
                                std::vector<Turn>& turns) const {
  const auto inputs =
      std::ranges::equal_range(arrivals_, tail_of(output.link), {}, &Arrival::device);
  const auto links_of = [&](const Hop& hop) {
    return static_cast<float>(router_.links_represented_by(hop.link));
  };
  float arriving = 0;
  const std::size_t first = turns.size();
  for (const Arrival& arrival : inputs) {
    const Hop& input = route.hops[arrival.hop];
    const float links = links_of(input);
    const bool passes_pressure = stage_of(input.link) < stage_of(output.link);
    turns.push_back({passes_pressure ? input.link : Turn::no_link, output.link, input.share * links,
                     std::max(1.0F, links / links_of(output))});
    arriving += turns.back().share;
  }
  for (Turn& turn : std::span(turns).subspan(first))
    turn.share = turn.share / arriving * output.share;
  if (inputs.empty()) turns.push_back({Turn::no_link, output.link, output.share});
}

}  // namespace collsim::sim
