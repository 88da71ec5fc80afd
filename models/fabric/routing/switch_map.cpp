#include "models/fabric/routing/switch_map.hpp"

namespace collsim {

SwitchMap::SwitchMap(const Fabric& fabric, LinkFaults link_faults)
    : graph_(fabric.graph()),
      link_faults_(std::move(link_faults)),
      switch_latency_(fabric.switch_latency()),
      uplinks_(graph_.devices.size()) {
  std::vector<Switch> numbers(graph_.devices.size(), no_switch);
  for (std::size_t device = 0; device < numbers.size(); ++device) {
    if (!graph_.devices[device].is_switch()) continue;
    numbers[device] = switches();
    devices_.push_back(device);
  }
  exits_.resize(switches());
  end_ports_.resize(switches());
  hops_.resize(switches());
  for (std::uint32_t link = 0; link < 2 * graph_.cables.size(); ++link) {
    const Cable& cable = graph_.cables[link / 2];
    const std::size_t from = cable.ends.at(link % 2);
    const std::size_t to = cable.ends.at(1 - link % 2);
    if (from == to || rate(link) == Bandwidth{0}) continue;
    const Exit exit{numbers[to], link, cable.ports.at(link % 2)};
    if (numbers[from] == no_switch) {
      uplinks_[from] = exit;
    } else if (exit.peer == no_switch) {
      end_ports_[numbers[from]].push_back(to);
    } else {
      exits_[numbers[from]].push_back(exit);
    }
  }
  for (Switch chip = 0; chip < switches(); ++chip) {
    std::ranges::sort(exits_[chip], {}, &Exit::port);
    std::ranges::sort(end_ports_[chip], {}, [&](std::size_t end_port) {
      const std::uint32_t link = uplinks_[end_port].value_or(Exit{}).link;
      return graph_.cables[link / 2].ports.at(1 - link % 2);
    });
  }
  find_components();
}

void SwitchMap::find_components() {
  components_.assign(switches(), no_switch);
  for (Switch first = 0; first < switches(); ++first) {
    for (std::vector<Switch> open{first}; !open.empty();) {
      const Switch chip = open.back();
      open.pop_back();
      if (components_[chip] != no_switch) continue;
      components_[chip] = first;
      for (const Exit& exit : exits_[chip]) open.push_back(exit.peer);
    }
  }
}

std::size_t SwitchMap::component_of(std::size_t end_port) const {
  const std::optional<Exit>& exit = uplinks_[end_port];
  if (!exit) return end_port;
  if (exit->peer == no_switch) return graph_.cables[exit->link / 2].ends[0];
  return devices_[components_[exit->peer]];
}

std::vector<SwitchMap::Switch> SwitchMap::leaves() const {
  std::vector<Switch> leaves;
  for (Switch chip = 0; chip < switches(); ++chip) {
    if (std::ranges::any_of(end_ports_[chip], [&](std::size_t port) {
          return graph_.devices[port].kind == Device::Kind::adapter_port;
        })) {
      leaves.push_back(chip);
    }
  }
  return leaves;
}

SwitchMap::Hops SwitchMap::measure_from(const std::vector<Switch>& chips) const {
  Hops hops(switches(), unreachable);
  std::vector<Switch> reached = chips;
  for (const Switch chip : chips) hops[chip] = 0;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const Switch chip = reached[next];
    for (const Exit& exit : exits_[chip]) {
      if (hops[exit.peer] != unreachable) continue;
      hops[exit.peer] = static_cast<std::uint16_t>(hops[chip] + 1);
      reached.push_back(exit.peer);
    }
  }
  return hops;
}

const SwitchMap::Hops& SwitchMap::hops_to(Switch chip) const {
  if (hops_[chip].empty()) hops_[chip] = measure_from({chip});
  return hops_[chip];
}

Bandwidth SwitchMap::rate(std::size_t link) const {
  if (const auto fault = link_faults_.find(link / 2); fault != link_faults_.end())
    return fault->second;
  return graph_.cables[link / 2].total();
}

Time SwitchMap::cross(std::size_t link, float share, Route& route) const {
  const Cable& cable = graph_.cables[link / 2];
  route.add(link, rate(link), share);
  Time latency = cable.latency.value_or(Time{});
  if (graph_.devices[cable.ends.at(1 - link % 2)].is_switch()) latency += switch_latency_;
  for (auto [entry, end] = graph_.buses_of_link.equal_range(link); entry != end; ++entry) {
    const Bus& bus = graph_.buses[entry->second];
    latency += bus.latency;
    if (bus.is_shared) {
      route.add(2 * graph_.cables.size() + entry->second, bus.rate, share);
    } else {
      route.limit = std::min(route.limit, bus.rate * (1.0 / share));
    }
  }
  return latency;
}

}  // namespace collsim
