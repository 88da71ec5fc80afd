#pragma once

#include "models/fabric/routing/switch_map.hpp"

namespace collsim {

// The switches that join a group's adapters, for reducing or multicasting in them.
struct SwitchTree {
  struct Branch {
    std::uint32_t link;  // towards the root
    SwitchMap::Switch parent;
  };
  // Of each switch but the root.
  std::map<SwitchMap::Switch, Branch> branches;
  SwitchMap::Switch root = 0;

  // The root is midway between the farthest members, and trees of another `salt` avoid this one
  // where they can. Throws an InputError if the members do not meet in switches.
  SwitchTree(const SwitchMap& map, const std::vector<Port>& members, std::size_t salt);
};

}  // namespace collsim
