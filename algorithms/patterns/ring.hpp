#pragma once

#include "algorithms/patterns/pieces.hpp"
#include "collsim/comm.hpp"

namespace collsim {

// The ranks of a group in a circle, seen from the caller.
class Ring {
 public:
  explicit Ring(const Comm& comm, int direction = +1)
      : rank_(comm.rank()), size_(comm.size()), direction_(direction) {}

  // The rank `offset` places ahead, for at most one lap either way: at(-1) is the previous rank.
  [[nodiscard]] int at(int offset) const {
    const int position = rank_ + direction_ * offset;
    if (position < 0) return position + size_;
    return position < size_ ? position : position - size_;
  }

 private:
  int rank_;
  int size_;
  int direction_;
};

// Ranks relative to a root (MPI's vranks). The `skip` ranks after the root are left out.
class FromRoot {
 public:
  FromRoot(const Comm& comm, int root, int skip = 0)
      : ranks_(comm.size()),
        root_(root),
        skip_(skip),
        position_(std::max(0, Ring(comm).at(-root) - skip)) {}

  [[nodiscard]] int size() const { return ranks_ - skip_; }
  [[nodiscard]] int position() const { return position_; }
  // Wraps a position that is at most one lap out of range.
  [[nodiscard]] int wrapped(int position) const { return (position + size()) % size(); }
  [[nodiscard]] int rank_at(int position) const {
    position = wrapped(position);
    return (root_ + position + (position > 0 ? skip_ : 0)) % ranks_;
  }

 private:
  int ranks_;
  int root_;
  int skip_;
  int position_;
};

// The P - 1 steps that take each block round a ring. They are alike only if the blocks are.
inline Repeat ring_steps(const Comm& comm, const Blocks& blocks, Where where = Where::current()) {
  return comm.repeat(comm.size() - 1, blocks.is_even() ? 1 : comm.size(), where);
}

// Ring reduce-scatter and allgather. The caller ends the reduce-scatter, and starts the allgather,
// with block ring.at(lead).
Task reduce_round_ring(Comm comm, Ring ring, Pieces blocks, Buffer result, Op op, int lead = 0);
Task gather_round_ring(Comm comm, Ring ring, Blocks blocks, int lead = 0);

}  // namespace collsim
