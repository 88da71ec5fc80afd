#pragma once

#include <vector>

namespace collsim::detail {

// Where a job's nodes are on a torus or a dragonfly.
struct FabricPositions {
  std::vector<int> torus;    // its dimensions, the first counting fastest; empty on a dragonfly
  std::vector<int> of_node;  // the number of its switch on a torus, or else of its group

  [[nodiscard]] std::vector<int> coordinates_of(int position) const;
};

// Ranks that fill a box of a torus, with equally many on each switch.
struct TorusBox {
  int ranks_per_switch = 1;
  std::vector<int> sides{};  // those longer than 1; empty if the ranks fill no box

  // The ranks of one switch form a first dimension of their own.
  [[nodiscard]] std::vector<int> dimensions() const;
};
// Takes the position of each rank, in any order.
TorusBox box_of(const FabricPositions& fabric, const std::vector<int>& positions);

}  // namespace collsim::detail
