#pragma once

#include <vector>

namespace collsim::detail {

// An irregular placement, such as 31 ranks on four nodes. Nodes are numbered in the order of their
// first ranks, and a node's slots in the order of its ranks.
class NodeMap {
 public:
  // Takes any label for each rank's node.
  explicit NodeMap(const std::vector<int>& labels);

  [[nodiscard]] int ranks() const { return static_cast<int>(nodes_.size()); }
  [[nodiscard]] int nodes() const { return static_cast<int>(ranks_before_.size()) - 1; }
  [[nodiscard]] int min_size() const { return min_size_; }
  [[nodiscard]] int max_size() const { return max_size_; }
  [[nodiscard]] int size_of(int node) const { return ranks_before(node + 1) - ranks_before(node); }

  [[nodiscard]] int node_of(int rank) const { return at(nodes_, rank); }
  [[nodiscard]] int slot_of(int rank) const { return at(slots_, rank); }
  [[nodiscard]] int rank_at(int node, int slot) const {
    return at(ranks_by_node_, ranks_before(node) + slot);
  }

  // All ranks, sorted by node; and the position in that list at which a node starts.
  [[nodiscard]] const std::vector<int>& ranks_by_node() const { return ranks_by_node_; }
  [[nodiscard]] int ranks_before(int node) const { return at(ranks_before_, node); }
  [[nodiscard]] int node_at(int position) const { return node_of(at(ranks_by_node_, position)); }
  // True if each node holds consecutive ranks.
  [[nodiscard]] bool is_in_blocks() const { return is_in_blocks_; }

 private:
  static int at(const std::vector<int>& table, int index) {
    return table[static_cast<std::size_t>(index)];
  }

  std::vector<int> nodes_;
  std::vector<int> slots_;
  std::vector<int> ranks_by_node_;
  std::vector<int> ranks_before_{0};
  int min_size_ = 0;
  int max_size_ = 0;
  bool is_in_blocks_ = false;
};

}  // namespace collsim::detail
