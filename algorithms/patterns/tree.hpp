// The shapes of the trees that collectives use.
#pragma once

#include <vector>

#include "algorithms/patterns/ring.hpp"

namespace collsim {

// One member's parent and children. The child with the largest subtree comes first.
struct TreeNeighbors {
  int parent = -1;  // none at the root
  std::vector<int> children{};

  [[nodiscard]] bool is_root() const { return parent < 0; }
};

struct TreeShape {
  enum Kind : std::uint8_t {
    chains,      // `width` chains under the root; P - 1 chains make a flat tree
    binary,      // children lie one and two level widths after their parent
    in_order,    // binary, and each subtree is a run of ranks
    knomial,     // of radix `width`; each subtree is a run of ranks
    near_first,  // binomial, with the largest subtree under the nearest child
    bine,        // binomial, in base -2; for a power of two
  };

  Kind kind = knomial;
  int width = 2;

  // The neighbours of a position, as positions. The root has position 0.
  [[nodiscard]] TreeNeighbors at(int position, int size) const;
  // The caller's neighbours, as ranks.
  [[nodiscard]] TreeNeighbors of(const FromRoot& places) const;
};

// A member's neighbours in tree 0 or 1 of a double binary tree. Each is a leaf in at least one.
TreeNeighbors double_binary_tree(int tree, int member, int size);

}  // namespace collsim
