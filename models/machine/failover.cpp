#include "models/machine/failover.hpp"

namespace collsim {

Failover::Failover(const SwitchMap& map, const Node& node, std::span<const NodeId> nodes)
    : node_(node) {
  std::set<std::size_t> components;
  for (const NodeId each : nodes) {
    for (int rail = 0; rail < std::ssize(node.adapters); ++rail) {
      const std::size_t port = map.graph().device_of({each, rail});
      if (map.uplink(port)) {
        components.insert(map.component_of(port));
      } else {
        dead_.emplace(each, rail);
      }
    }
  }
  rails_meet_ = components.size() == 1;
}

std::vector<int> Failover::working_rails(Port port) const {
  const auto count = static_cast<int>(node_.adapters.size());
  std::vector<int> rails;
  for (int offset = 0; offset < count; ++offset) {
    const int rail = (port.rail + offset) % count;
    if (!is_dead({port.node, rail})) rails.push_back(rail);
  }
  const auto adapter = [&](int rail) -> const PcieDevice& {
    return node_.adapters[static_cast<std::size_t>(rail)];
  };
  std::ranges::stable_sort(
      rails, {}, [&](int rail) { return distance_between(adapter(port.rail), adapter(rail)); });
  return rails;
}

}  // namespace collsim
