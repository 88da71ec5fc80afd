// Who is whose child, in each kind of tree.
#pragma once

#include <vector>

#include "algorithms/patterns/ring.hpp"

namespace collsim {

// One member's edges. The child with the largest subtree comes first.
struct TreeNeighbors {
  int parent = -1;  // none at the root
  std::vector<int> children{};

  [[nodiscard]] bool is_root() const { return parent < 0; }
};

struct TreeShape {
  enum Kind : std::uint8_t {
    chains,      // `width` of them hang from the root; as many as ranks make a flat tree
    binary,      // a level's members have their children one and two levels' widths on
    in_order,    // binary, and each subtree is a run of ranks
    knomial,     // of radix `width`; each subtree is a run of ranks
    near_first,  // binomial, with the largest subtree under the nearest child
    bine,        // binomial, in base -2; for a power of two
  };

  Kind kind = knomial;
  int width = 2;

  // In positions, of which the root has 0.
  [[nodiscard]] TreeNeighbors at(int position, int size) const;
  // The caller's, in ranks.
  [[nodiscard]] TreeNeighbors of(const FromRoot& places) const;
};

// In one of two binary trees, of which each member is a leaf in at least one.
TreeNeighbors double_binary_tree(int tree, int member, int size);

}  // namespace collsim
