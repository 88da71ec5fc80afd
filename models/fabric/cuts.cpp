#include "models/fabric/cuts.hpp"

#include <boost/pending/disjoint_sets.hpp>

#include "models/fabric/max_flow.hpp"

namespace collsim {
namespace {

// Calls visit(terminal, cable) for each working cable of a terminal.
template <class Visit>
void for_each_host_cable(const SwitchMap& map, std::span<const Terminal> terminals,
                         const Visit& visit) {
  for (std::size_t terminal = 0; terminal < terminals.size(); ++terminal) {
    for (const NodeId node : terminals[terminal]) {
      for (const std::size_t port : map.graph().hosts[static_cast<std::size_t>(node)].ports) {
        if (const auto& cable = map.uplink(port)) visit(terminal, *cable);
      }
    }
  }
}

// Joins switches and terminals into components. Switches keep their numbers, and terminals follow.
class Components {
 public:
  Components(const SwitchMap& map, std::span<const Terminal> terminals)
      : map_(map), terminals_(terminals), sets_(map.switches() + terminals.size()) {}

  [[nodiscard]] std::size_t vertex_of(std::size_t terminal) const {
    return map_.switches() + terminal;
  }
  void join(std::size_t a, std::size_t b) { sets_.union_set(a, b); }

  // The cut has a part for each component that contains a terminal.
  Cut cut() {
    Cut cut;
    std::map<std::size_t, std::size_t> parts;
    for (std::size_t terminal = 0; terminal < terminals_.size(); ++terminal)
      cut.part_of.push_back(
          parts.try_emplace(sets_.find_set(vertex_of(terminal)), parts.size()).first->second);
    cut.capacities.resize(parts.size());
    const auto add_if_leaving = [&](std::size_t vertex, const SwitchMap::Exit& cable) {
      const auto part = parts.find(sets_.find_set(vertex));
      if (part != parts.end() && (cable.peer == SwitchMap::no_switch ||
                                  sets_.find_set(std::size_t{cable.peer}) != part->first))
        cut.capacities[part->second] += map_.rate(cable.link).bytes_per_second;
    };
    for_each_host_cable(map_, terminals_, [&](std::size_t terminal, const SwitchMap::Exit& cable) {
      add_if_leaving(vertex_of(terminal), cable);
    });
    for (SwitchMap::Switch chip = 0; chip < map_.switches(); ++chip) {
      for (const SwitchMap::Exit& cable : map_.exits(chip)) add_if_leaving(chip, cable);
    }
    return cut;
  }

 private:
  const SwitchMap& map_;
  std::span<const Terminal> terminals_;
  boost::disjoint_sets_with_storage<> sets_;
};

}  // namespace

std::vector<Cut> cuts_by_level(const SwitchMap& map, std::span<const Terminal> terminals) {
  Components components(map, terminals);
  std::vector<Cut> cuts{components.cut()};
  std::vector<SwitchMap::Switch> leaves;
  for_each_host_cable(map, terminals, [&](std::size_t terminal, const SwitchMap::Exit& cable) {
    if (cable.peer == SwitchMap::no_switch) return;
    components.join(components.vertex_of(terminal), cable.peer);
    leaves.push_back(cable.peer);
  });
  const SwitchMap::Hops levels = map.measure_from(leaves);
  constexpr int max_levels = 8;
  for (int level = 0; level < max_levels; ++level) {
    Cut cut = components.cut();
    if (cut.capacities.size() == 1) break;
    cuts.push_back(std::move(cut));
    for (SwitchMap::Switch chip = 0; chip < map.switches(); ++chip) {
      for (const SwitchMap::Exit& cable : map.exits(chip)) {
        if (std::cmp_equal(std::max(levels[chip], levels[cable.peer]), level))
          components.join(chip, cable.peer);
      }
    }
  }
  return cuts;
}

Cut bisection_of(const SwitchMap& map, std::span<const Terminal> terminals) {
  constexpr double unlimited = 1e24;
  const auto capacity = [&](const SwitchMap::Exit& cable) {
    return std::min(map.rate(cable.link).bytes_per_second, unlimited);
  };
  const SwitchMap::Switch source = map.switches();
  const SwitchMap::Switch sink = source + 1;
  Cut cut{std::vector<std::size_t>(terminals.size() / 2), {}};
  cut.part_of.resize(terminals.size(), 1);
  std::vector<Arc> arcs;
  for_each_host_cable(map, terminals, [&](std::size_t terminal, const SwitchMap::Exit& cable) {
    // A cable straight to another host may lead to the other half.
    const SwitchMap::Switch peer = cable.peer == SwitchMap::no_switch ? sink : cable.peer;
    if (cut.part_of[terminal] == 0) {
      arcs.push_back({source, peer, capacity(cable)});
    } else if (peer != sink) {
      arcs.push_back({peer, sink, capacity(cable)});
    }
  });
  for (SwitchMap::Switch chip = 0; chip < map.switches(); ++chip) {
    for (const SwitchMap::Exit& cable : map.exits(chip))
      arcs.push_back({chip, cable.peer, capacity(cable)});
  }
  cut.capacities.assign(2, push_max_flow(arcs, source, sink));
  return cut;
}

Time min_latency(const SwitchMap& map, std::span<const Terminal> terminals) {
  Time up = time_horizon;
  Time down = time_horizon;
  Route unused;
  for_each_host_cable(map, terminals, [&](std::size_t /*terminal*/, const SwitchMap::Exit& cable) {
    unused.clear();
    up = std::min(up, map.cross(cable.link, 1, unused));
    down = std::min(
        down, cable.peer == SwitchMap::no_switch ? Time{} : map.cross(cable.link ^ 1U, 1, unused));
  });
  return up + down;
}

}  // namespace collsim
