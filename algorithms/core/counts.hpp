#pragma once

#include <cstdint>
#include <vector>

namespace collsim::detail {

// The displacements of a v operation, in elements. All ranks of a process share one object.
class Counts {
 public:
  // One count for each rank; or, row by row, one from each rank to each.
  Counts(const std::vector<std::uint64_t>& counts, int ranks, bool is_matrix);

  // P + 1 offsets into a rank's send buffer, and into its receive buffer.
  [[nodiscard]] const std::uint64_t* sent_by(int rank) const { return row(rows_, rank); }
  [[nodiscard]] const std::uint64_t* received_by(int rank) const {
    return row(is_matrix_ ? columns_ : rows_, rank);
  }
  // The elements in the largest buffer of any rank.
  [[nodiscard]] std::uint64_t largest() const { return largest_; }
  // True if each rank receives as much from each peer as it sends to that peer.
  [[nodiscard]] bool is_symmetric() const { return !is_matrix_ || rows_ == columns_; }

 private:
  [[nodiscard]] const std::uint64_t* row(const std::vector<std::uint64_t>& table, int rank) const {
    return &table[is_matrix_ ? static_cast<std::size_t>(rank) * (ranks_ + 1) : 0];
  }

  std::size_t ranks_;
  bool is_matrix_;
  std::vector<std::uint64_t> rows_;
  std::vector<std::uint64_t> columns_;
  std::uint64_t largest_ = 0;
};

}  // namespace collsim::detail
