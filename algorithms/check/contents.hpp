// What buffers hold, in terms of the ranks' inputs.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "collsim/buffer.hpp"

namespace collsim::checking {

// Element i of a buffer includes element i + shift of `rank`'s input, `times` times.
struct Term {
  int rank = 0;
  std::int64_t shift = 0;
  std::uint64_t times = 1;

  bool operator==(const Term&) const = default;
};

// The multiset of terms that each element of a range holds. By default, uninitialised.
class Value {
 public:
  Value() = default;
  static Value input_of(int rank, std::int64_t shift);

  [[nodiscard]] bool initialised() const { return sum_ != nullptr; }
  // Sorted by rank, then shift.
  [[nodiscard]] std::vector<Term> terms() const;
  [[nodiscard]] const std::optional<Where>& written_at() const { return written_at_; }
  // The first reduction whose operands had a term in common.
  [[nodiscard]] const std::optional<Where>& doubled_at() const { return sum_->doubled_at; }

  // The same data, `distance` elements further on.
  [[nodiscard]] Value moved(std::int64_t distance, std::optional<Where> where) const;
  [[nodiscard]] Value plus(const Value& other, Where where) const;

  bool operator==(const Value& other) const;

 private:
  struct Sum {
    std::vector<Term> terms;
    std::optional<Where> doubled_at;
  };

  std::shared_ptr<const Sum> sum_;  // shared, so that a copy or a message costs O(1)
  std::int64_t shift_ = 0;
  std::optional<Where> written_at_;
};

struct Piece {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  Value value;
};
// Consecutive pieces that cover a buffer, with positions counted from its start.
using Snapshot = std::vector<Piece>;

Snapshot reduced(const Snapshot& left, const Snapshot& right, Where where);

// The symbolic contents of one allocation.
class Contents {
 public:
  Contents();
  Contents(Contents&&) noexcept;
  ~Contents();

  [[nodiscard]] Snapshot read(const Buffer& buffer) const;
  void write(const Buffer& buffer, const Snapshot& snapshot, std::optional<Where> where);

 private:
  struct Map;
  std::unique_ptr<Map> map_;
};

}  // namespace collsim::checking
