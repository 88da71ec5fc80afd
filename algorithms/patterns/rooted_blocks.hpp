// What gather and scatter share.
#pragma once

#include "algorithms/patterns/ring.hpp"
#include "collsim/registry.hpp"

namespace collsim {

// Room for the equal blocks of the caller's subtree in a binomial tree, by position. A leaf uses
// its own block, and a root of rank 0 its whole buffer.
class SubtreeBlocks {
 public:
  SubtreeBlocks(const Comm& comm, const FromRoot& places, const Buffer& whole, const Buffer& own);

  [[nodiscard]] const Buffer& all() const { return blocks_.whole(); }
  [[nodiscard]] Buffer own() const { return blocks_[0]; }
  [[nodiscard]] Buffer under(int child) const {
    return blocks_.range(child - position_, std::min(2 * (child - position_), blocks_.size()));
  }

 private:
  int position_;
  int members_;
  Scratch scratch_;
  Blocks blocks_;
};

// Copies one block for each rank, so that block `first` comes first.
Task rotate(Comm comm, Buffer source, Buffer target, int first);

// The costs of a root that serves all ranks at once, in turn, or through a binomial tree.
Cost at_once_cost(const CostModel& model, double bytes, const Settings& settings);
Cost in_turn_cost(const CostModel& model, double bytes, const Settings& settings);
Cost binomial_blocks_cost(const CostModel& model, double bytes, const Settings& settings);

}  // namespace collsim
