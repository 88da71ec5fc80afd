#pragma once

#include "collsim/comm.hpp"

namespace collsim {

// The ranks of a group in a circle, seen from the caller.
class Ring {
 public:
  explicit Ring(const Comm& comm) : rank_(comm.rank()), size_(comm.size()) {}

  // The rank `offset` places on, for at most one turn either way: at(-1) is the previous rank.
  [[nodiscard]] int at(int offset) const {
    const int position = rank_ + offset;
    if (position < 0) return position + size_;
    return position < size_ ? position : position - size_;
  }

 private:
  int rank_;
  int size_;
};

}  // namespace collsim
