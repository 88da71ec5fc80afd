#include "algorithms/core/node_map.hpp"

#include <algorithm>
#include <unordered_map>

namespace collsim::detail {

NodeMap::NodeMap(const std::vector<int>& labels) : ranks_by_node_(labels.size()) {
  std::unordered_map<int, std::size_t> numbers;
  std::vector<int> sizes;
  for (const int label : labels) {
    const std::size_t node = numbers.try_emplace(label, numbers.size()).first->second;
    sizes.resize(numbers.size());
    nodes_.push_back(static_cast<int>(node));
    slots_.push_back(sizes[node]++);
  }
  for (const int size : sizes) ranks_before_.push_back(ranks_before_.back() + size);
  for (int rank = 0; rank < ranks(); ++rank) {
    const int position = ranks_before(node_of(rank)) + slot_of(rank);
    ranks_by_node_[static_cast<std::size_t>(position)] = rank;
  }
  min_size_ = std::ranges::min(sizes);
  max_size_ = std::ranges::max(sizes);
  is_in_blocks_ = std::ranges::is_sorted(nodes_);
}

}  // namespace collsim::detail
