#pragma once

#include <algorithm>

#include "traces/replay/graph.hpp"
#include "traces/workloads/hpl.hpp"

namespace collsim::replay {

// The block-cyclic distribution of the N by N + 1 matrix over P by Q ranks.
class HplGrid {
 public:
  using Index = std::int64_t;

  explicit HplGrid(const HplShape& shape) : shape_(shape) {}

  [[nodiscard]] int row_of(int rank) const {
    return shape_.is_column_major ? rank % shape_.p : rank / shape_.q;
  }
  [[nodiscard]] int column_of(int rank) const {
    return shape_.is_column_major ? rank / shape_.p : rank % shape_.q;
  }
  [[nodiscard]] int rank_at(int row, int column) const {
    return shape_.is_column_major ? column * shape_.p + row : row * shape_.q + column;
  }

  [[nodiscard]] Index panels() const { return (shape_.n + shape_.nb - 1) / shape_.nb; }
  // The matrix column that a panel starts at; past the last, that of the right-hand side.
  [[nodiscard]] Index start_of(Index panel) const { return std::min(panel * shape_.nb, shape_.n); }
  [[nodiscard]] Index width_of(Index panel) const { return start_of(panel + 1) - start_of(panel); }
  // The grid row and column that own the panel's diagonal block.
  [[nodiscard]] int row_with(Index panel) const { return static_cast<int>(panel % shape_.p); }
  [[nodiscard]] int column_with(Index panel) const { return static_cast<int>(panel % shape_.q); }

  // The matrix rows that a grid row has, from that panel's diagonal block down.
  [[nodiscard]] Index rows_from(Index panel, int row) const {
    return held(shape_.n, row, shape_.p) - held(start_of(panel), row, shape_.p);
  }
  // Of the matrix columns [first, end), those that a grid column has.
  [[nodiscard]] Index columns_in(Index first, Index end, int column) const {
    return held(end, column, shape_.q) - held(first, column, shape_.q);
  }

  // Each kind of traffic has its own group in every grid row or column.
  enum Purpose : std::uint8_t { solve, broadcast, pivots, swap };
  [[nodiscard]] std::uint32_t group(Purpose purpose, int rank) const {
    const std::array numbers{0, 1 + row_of(rank), 1 + shape_.p + column_of(rank),
                             1 + shape_.p + shape_.q + column_of(rank)};
    return static_cast<std::uint32_t>(numbers[purpose]);
  }
  [[nodiscard]] std::vector<Group> groups() const {
    std::vector<Group> groups{whole_group("all", shape_.p * shape_.q)};
    groups.resize(groups.size() + static_cast<std::size_t>(shape_.p), {"row: panel", {}});
    groups.resize(groups.size() + static_cast<std::size_t>(shape_.q), {"column: pivots", {}});
    groups.resize(groups.size() + static_cast<std::size_t>(shape_.q), {"column: swap", {}});
    for (int rank = 0; rank < shape_.p * shape_.q; ++rank) {
      for (const Purpose purpose : {broadcast, pivots, swap})
        groups[group(purpose, rank)].members.push_back(rank);
    }
    return groups;
  }

 private:
  // How many of the indices below `end` belong to `place`.
  [[nodiscard]] Index held(Index end, int place, int places) const {
    const Index round = shape_.nb * places;
    return end / round * shape_.nb +
           std::clamp<Index>(end % round - place * shape_.nb, 0, shape_.nb);
  }

  HplShape shape_;
};

}  // namespace collsim::replay
