// Moving a vector from one division among ranks to another, as uneven nodes need between a step
// within them and a step across them.
#pragma once

#include "algorithms/patterns/node_grid.hpp"

namespace collsim {

// Which rank holds which consecutive block of a vector.
class Distribution {
 public:
  // Rank r holds `whole.split(ranks)[r]`.
  static Distribution by_rank(const Buffer& whole, int ranks) {
    return {whole.count(), ranks, nullptr};
  }
  // Slot s of node k holds `whole.split(grid.min_slots())[s].split(grid.nodes())[k]`. The grid must
  // outlive this.
  static Distribution by_rail(const Buffer& whole, const NodeGrid& grid) {
    return {whole.count(), grid.min_slots(), &grid};
  }

  [[nodiscard]] int blocks() const { return shares_ * nodes_; }
  [[nodiscard]] int owner(int block) const;
  // The block's first element. `offset(blocks())` is the vector's length.
  [[nodiscard]] std::uint64_t offset(int block) const;
  // Returns `blocks()` if the rank holds no block.
  [[nodiscard]] int block_of(int rank) const;
  // The rank's block of the vector, which may be empty.
  [[nodiscard]] Buffer part_of(const Buffer& whole, int rank) const;

 private:
  Distribution(std::uint64_t count, int shares, const NodeGrid* grid)
      : count_(count), shares_(shares), nodes_(grid != nullptr ? grid->nodes() : 1), grid_(grid) {}

  std::uint64_t count_;
  int shares_;
  int nodes_;
  const NodeGrid* grid_;
};

// `source` is the caller's block under `from`, and `target` its block under `to`.
Task redistribute(Comm comm, Buffer source, Distribution from, Buffer target, Distribution to);
// In place, from the group's first `from` ranks to its first `to`.
Task redistribute(Comm comm, Buffer whole, int from, int to);

}  // namespace collsim
