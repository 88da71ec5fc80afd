#include "algorithms/core/counts.hpp"

#include <algorithm>

namespace collsim::detail {

Counts::Counts(const std::vector<std::uint64_t>& counts, int ranks, bool is_matrix)
    : ranks_(static_cast<std::size_t>(ranks)), is_matrix_(is_matrix) {
  const auto add_up = [&](std::vector<std::uint64_t>& table, std::size_t first,
                          std::size_t stride) {
    table.push_back(0);
    for (std::size_t block = 0; block < ranks_; ++block)
      table.push_back(table.back() + counts.at(first + block * stride));
    largest_ = std::max(largest_, table.back());
  };
  for (std::size_t rank = 0; rank < (is_matrix ? ranks_ : 1); ++rank) {
    add_up(rows_, rank * ranks_, 1);
    if (is_matrix) add_up(columns_, rank, ranks_);
  }
}

}  // namespace collsim::detail
