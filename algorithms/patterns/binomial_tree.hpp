#pragma once

#include <bit>

#include "algorithms/patterns/ring.hpp"
#include "collsim/registry.hpp"

namespace collsim {

// The caller's place in a binomial tree. Its children lie at the powers of two below `span()`.
class BinomialTree {
 public:
  BinomialTree(const Comm& comm, int root)
      : ring_(comm), size_(comm.size()), position_(ring_.at(-root)) {}

  [[nodiscard]] bool is_root() const { return position_ == 0; }
  [[nodiscard]] int span() const {
    const auto position = static_cast<unsigned>(position_);
    return is_root() ? static_cast<int>(std::bit_ceil(static_cast<unsigned>(size_)))
                     : 1 << std::countr_zero(position);
  }
  [[nodiscard]] int parent() const { return ring_.at(-span()); }
  [[nodiscard]] bool has_child(int distance) const {
    return distance < span() && position_ + distance < size_;
  }
  [[nodiscard]] int child(int distance) const { return ring_.at(distance); }

 private:
  Ring ring_;
  int size_;
  int position_;
};

// One pass over the tree, with `per_level` of local work at each of its ceil(log2 P) levels.
inline Cost binomial_tree_cost(const CostModel& model, double bytes, Cost per_level = {}) {
  Cost cost;
  for (int distance = 1; distance < model.ranks(); distance *= 2) {
    const int edges = (model.ranks() + distance - 1) / (2 * distance);
    cost += model.exchange(distance, bytes, edges) + per_level;
  }
  return cost;
}

}  // namespace collsim
