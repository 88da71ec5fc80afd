#pragma once

#include "models/fabric/routing/switch_map.hpp"

namespace collsim {

// A tree of switches that spans a group's adapters, for in-network reduction or multicast.
struct SwitchTree {
  struct Branch {
    std::uint32_t link;  // towards the root
    SwitchMap::Switch parent;
  };
  // Has every switch but the root.
  std::map<SwitchMap::Switch, Branch> branches;
  SwitchMap::Switch root = 0;

  // The root is midway between the farthest members. Trees with different salts use different
  // switches where possible. Throws an InputError if no switches connect the members.
  SwitchTree(const SwitchMap& map, const std::vector<Port>& members, std::size_t salt);
};

}  // namespace collsim
