#pragma once

#include <bit>
#include <span>

#include "algorithms/patterns/ports.hpp"

namespace collsim {

// Swing's partners among a power of two of ranks. On a torus, the steps take the dimensions in
// turn, and each dimension has the distances 1, 1, 3, 5, 11... of its own.
class Swing {
 public:
  // `grid` counts only if it holds just that many ranks.
  Swing(int ranks, std::span<const int> grid, TorusPort port = {});

  [[nodiscard]] int dimensions() const { return std::popcount(first_bits_); }
  [[nodiscard]] int peer(int rank, int step) const;
  // How far apart, in ranks, the partners of a step are if neither wraps round.
  [[nodiscard]] int distance(int step) const;
  // Bine's order of the blocks, in which every message is a contiguous run. The highest bit of a
  // place is the half that the rank keeps at the first step.
  [[nodiscard]] int place_of(int rank) const;
  [[nodiscard]] int rank_with(int place) const;

 private:
  // A dimension is a field of a rank's bits.
  struct Step {
    int first_bit;
    int bits;
    int turn;  // the earlier steps along this dimension

    [[nodiscard]] int length() const { return 1 << bits; }
  };

  void for_each_step(const auto& visit) const;
  [[nodiscard]] Step step_at(int step) const;
  [[nodiscard]] int mirrored(int coordinate, Step step) const;
  [[nodiscard]] int coordinate_of(int rank, Step step) const;

  int steps_;
  unsigned first_bits_ = 1;  // a mask
  TorusPort port_;
};

}  // namespace collsim
