#pragma once

#include <optional>

#include "models/base/text.hpp"
#include "models/base/units.hpp"

namespace collsim::replay {

// One line of a SimGrid trace: a rank, an action, and arguments that are taken in turn.
class SimGridLine {
 public:
  static constexpr int no_process = -666;
  static constexpr int undefined = -333;  // as SMPI records both MPI_PROC_NULL and MPI_ANY_SOURCE

  // Unset for a blank line or a comment.
  static std::optional<SimGridLine> parse(std::string_view text);

  [[nodiscard]] int rank() const { return rank_; }
  // In lower case.
  [[nodiscard]] const std::string& action() const { return action_; }
  [[nodiscard]] std::size_t left() const { return words_.size() - next_; }

  // Whether all arguments but the last are 0.
  [[nodiscard]] bool has_only_zeros() const;

  // A number of flops or seconds.
  double amount(std::string_view what);
  // A number of elements. With `may_be_unknown`, a negative count is read as 0.
  std::uint64_t count(bool may_be_unknown = false);
  std::vector<std::uint64_t> counts(int ranks);
  // A rank, drivers::any_rank, `no_process` or `undefined`.
  int peer(int ranks);
  std::uint64_t tag();
  // The root and the datatype are optional arguments.
  int root(int ranks);
  Bytes type_size(Bytes default_value);
  void skip(std::size_t words) { next_ += std::min(words, left()); }
  void require_end() const;

 private:
  double number(std::string_view what);
  std::int64_t whole(std::string_view what, std::int64_t least, std::int64_t most);

  Names words_;
  std::size_t next_ = 0;
  int rank_ = 0;
  std::string action_;
};

// Throws an InputError past the largest size, and for elements of a derived datatype.
Bytes bytes_in(std::uint64_t count, Bytes each);

}  // namespace collsim::replay
