#pragma once

#include <set>
#include <span>

#include "models/fabric/routing/switch_map.hpp"
#include "models/node/node.hpp"

namespace collsim {

// The adapters of a job that have lost their cables, and those that can take their place.
class Failover {
 public:
  // The node must outlive this object.
  Failover(const SwitchMap& map, const Node& node, std::span<const NodeId> nodes);

  [[nodiscard]] bool has_dead_adapters() const { return !dead_.empty(); }
  [[nodiscard]] bool is_dead(Port port) const { return dead_.contains({port.node, port.rail}); }
  // False if the rails are separate networks, so that both ends of a message must use the same.
  [[nodiscard]] bool rails_meet() const { return rails_meet_; }
  // The working rails of the port's node, the nearest to the port first.
  [[nodiscard]] std::vector<int> working_rails(Port port) const;

 private:
  const Node& node_;
  std::set<std::pair<NodeId, int>> dead_;
  bool rails_meet_ = true;
};

}  // namespace collsim
