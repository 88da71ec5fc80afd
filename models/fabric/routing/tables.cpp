#include "models/fabric/routing/tables.hpp"

#include <algorithm>
#include <numeric>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"

namespace collsim {
namespace {

using Switch = SwitchMap::Switch;
using Hops = SwitchMap::Hops;
constexpr auto unreachable = SwitchMap::unreachable;
// Switches times destinations, at a byte each.
constexpr std::size_t max_entries = std::size_t{8192} * 49'151;

template <class Key>
std::vector<Switch> switches_by(const SwitchMap& map, const Key& key) {
  std::vector<Switch> switches(map.switches());
  std::iota(switches.begin(), switches.end(), 0);
  std::ranges::stable_sort(switches, {}, key);
  return switches;
}

// OpenSM routes to the switches with the most end ports first. Its ties keep the order of a map
// keyed by GUIDs in network byte order, which a little-endian host reads backwards.
std::vector<Switch> in_routing_order(const SwitchMap& map) {
  return switches_by(map, [&](Switch chip) {
    return std::pair(-std::ssize(map.end_ports(chip)), __builtin_bswap64(map.device(chip).guid));
  });
}

// Ties go to the lowest port.
std::size_t take_least_loaded(const std::vector<std::size_t>& candidates, std::vector<int>& loads) {
  const std::size_t chosen =
      std::ranges::min(candidates, {}, [&](std::size_t at) { return loads[at]; });
  ++loads[chosen];
  return chosen;
}

void require_programmable(const SwitchMap& map, std::size_t max_exits) {
  std::size_t destinations = 0;
  for (Switch chip = 0; chip < map.switches(); ++chip) {
    destinations += map.end_ports(chip).size();
    if (map.exits(chip).size() <= max_exits) continue;
    throw InputError(
        "switch {} has more than {} cables to other switches, too many for a forwarding table.\n  "
        "Set fabric.routing to dmodk, ecmp or adaptive.",
        in_quotes(map.device(chip).name()), max_exits);
  }
  if (destinations * map.switches() <= max_entries) return;
  throw InputError(
      "{} switches and {} adapters are too many for forwarding tables.\n  Set fabric.routing to "
      "dmodk, ecmp or adaptive.",
      map.switches(), destinations);
}

// The switches with the least distance to their farthest leaf: in a fat tree, the top level.
std::vector<Switch> centre_of(const SwitchMap& map) {
  Hops farthest(map.switches(), 0);
  std::vector<int> leaves_reached(map.switches());
  for (const Switch leaf : map.leaves()) {
    const Hops hops = map.measure_from({leaf});
    for (Switch chip = 0; chip < map.switches(); ++chip) {
      if (hops[chip] == unreachable) continue;
      farthest[chip] = std::max(farthest[chip], hops[chip]);
      ++leaves_reached[chip];
    }
  }
  const auto remoteness = [&](Switch chip) {
    return std::pair(-leaves_reached[chip], farthest[chip]);
  };
  std::vector<Switch> centre = switches_by(map, remoteness);
  if (centre.empty()) return centre;
  const auto least = remoteness(centre.front());
  std::erase_if(centre, [&](Switch chip) { return remoteness(chip) != least; });
  return centre;
}

}  // namespace

// Up/down routing. A cable leads up if it gets nearer to the roots or, at equal distance, leads to
// the lower-numbered switch.
class ForwardingTables::UpDown {
 public:
  struct Ways {
    Hops hops;
    std::vector<bool> descends;  // must route down, as a packet may already be descending
  };

  UpDown(const SwitchMap& map, const std::vector<Switch>& roots)
      : map_(map), depth_(map.switches()) {
    const Hops ranks = map.measure_from(roots);
    top_down_ = switches_by(map, [&](Switch chip) { return ranks[chip]; });
    for (Switch place = 0; place < map.switches(); ++place) depth_[top_down_[place]] = place;
  }

  [[nodiscard]] Ways ways_to(Switch leaf) const {
    Ways ways{Hops(map_.switches(), unreachable), std::vector<bool>(map_.switches())};
    ways.hops[leaf] = 0;
    const auto extend = [&](Switch chip, bool down) {
      for (const SwitchMap::Exit& exit : map_.exits(chip)) {
        if (leads_down(chip, exit.peer) != down || ways.hops[exit.peer] >= ways.hops[chip])
          continue;
        ways.hops[chip] = static_cast<std::uint16_t>(ways.hops[exit.peer] + 1);
      }
    };
    for (auto chip = top_down_.rbegin(); chip != top_down_.rend(); ++chip) {
      extend(*chip, true);
      ways.descends[*chip] = ways.hops[*chip] != unreachable;
    }
    for (const Switch chip : top_down_) {
      if (!ways.descends[chip]) extend(chip, false);
    }
    return ways;
  }

  [[nodiscard]] bool allows(const Ways& ways, Switch from, Switch to) const {
    return ways.descends[from] ? leads_down(from, to) && ways.descends[to] : !leads_down(from, to);
  }

  // True if two connected leaves have no legal path, as when the only path between roots goes down
  // and up again.
  [[nodiscard]] bool isolates_a_leaf() const {
    const std::vector<Switch> leaves = map_.leaves();
    return std::ranges::any_of(leaves, [&](Switch leaf) {
      const Hops legal = ways_to(leaf).hops;
      const Hops any = map_.measure_from({leaf});
      return std::ranges::any_of(leaves, [&](Switch other) {
        return legal[other] == unreachable && any[other] != unreachable;
      });
    });
  }

 private:
  [[nodiscard]] bool leads_down(Switch from, Switch to) const { return depth_[to] > depth_[from]; }

  const SwitchMap& map_;
  std::vector<Switch> top_down_;
  std::vector<Switch> depth_;  // each switch's index in top_down_
};

ForwardingTables::ForwardingTables(const SwitchMap& map) : map_(map) {
  require_programmable(map, no_exit - 1);
  program(nullptr);
}

ForwardingTables::ForwardingTables(const SwitchMap& map, const std::vector<Switch>& roots)
    : map_(map) {
  require_programmable(map, no_exit - 1);
  std::vector<Switch> chosen = roots.empty() ? centre_of(map) : roots;
  if (roots.empty() && UpDown(map, chosen).isolates_a_leaf()) chosen.resize(1);
  const UpDown rule(map, chosen);
  program(&rule);
}

namespace {

template <class Rule>
bool leads_on(const Rule* rule, const typename Rule::Ways& ways, Switch chip, Switch peer) {
  return ways.hops[peer] + 1 == ways.hops[chip] &&
         (rule == nullptr || rule->allows(ways, chip, peer));
}

}  // namespace

void ForwardingTables::program(const UpDown* rule) {
  column_.resize(map_.graph().devices.size());
  tables_.resize(map_.switches());
  std::vector<std::vector<int>> loads;  // destinations given to each exit so far
  loads.reserve(map_.switches());
  for (Switch chip = 0; chip < map_.switches(); ++chip) loads.emplace_back(map_.exits(chip).size());

  std::size_t columns = 0;
  std::vector<std::size_t> shortest;
  for (const Switch leaf : in_routing_order(map_)) {
    if (map_.end_ports(leaf).empty()) break;
    for (const std::size_t port : map_.end_ports(leaf)) column_[port] = columns++;
    const UpDown::Ways ways =
        rule != nullptr ? rule->ways_to(leaf) : UpDown::Ways{map_.measure_from({leaf}), {}};
    for (Switch chip = 0; chip < map_.switches(); ++chip) {
      shortest.clear();
      for (std::size_t index = 0; index < map_.exits(chip).size(); ++index) {
        const Switch peer = map_.exits(chip)[index].peer;
        if (leads_on(rule, ways, chip, peer)) shortest.push_back(index);
      }
      while (tables_[chip].size() < columns) {
        tables_[chip].push_back(static_cast<std::uint8_t>(
            shortest.empty() ? no_exit : take_least_loaded(shortest, loads[chip])));
      }
    }
  }
}

const SwitchMap::Exit* ForwardingTables::next_hop(Switch at, std::size_t end_port) const {
  const std::uint8_t index = tables_[at][column_[end_port]];
  return index == no_exit ? nullptr : &map_.exits(at)[index];
}

}  // namespace collsim
