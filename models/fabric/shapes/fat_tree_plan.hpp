#pragma once

#include "models/fabric/shapes/topology.hpp"

namespace collsim {

// The counts of a fat tree. Each level consists of equal blocks of switches: single leaves, the
// spines of a pod, and so on up to one block at the top.
struct FatTreePlan {
  struct Level {
    std::size_t blocks = 1;
    std::size_t width = 1;   // the switches of a block
    std::size_t leaves = 1;  // under a block
    // The rest is 0 at the top. Uplink u of a switch goes to its parent u mod `parents`.
    unsigned uplinks = 0;
    unsigned parents = 0;
    std::size_t first_switch = 0;
    std::size_t first_cable = 0;

    [[nodiscard]] std::size_t switches() const { return blocks * width; }
  };

  // Throws an InputError if the keys contradict each other.
  FatTreePlan(const System& system, Topology::Size size);

  bool by_rail;
  unsigned hosts = 0;         // of a leaf
  std::vector<Level> levels;  // from the leaves up
};

}  // namespace collsim
