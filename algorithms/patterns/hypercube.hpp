#pragma once

#include <bit>

#include "collsim/registry.hpp"

namespace collsim {

// The largest hypercube in a group. With e ranks too many, the even ranks below 2e stay outside,
// each represented by the next rank (Rabenseifner and Träff, EuroPVM/MPI 2004).
class Hypercube {
 public:
  explicit Hypercube(const Comm& comm)
      : rank_(comm.rank()), size_(size_for(comm.size())), extra_(comm.size() - size_) {}

  static int size_for(int ranks) {
    return static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks)));
  }

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_outside() const { return rank_ < 2 * extra_ && rank_ % 2 == 0; }
  [[nodiscard]] bool represents_another() const { return rank_ < 2 * extra_ && rank_ % 2 == 1; }
  // 0 or 1: the caller's side along the dimension `distance`, a power of two.
  [[nodiscard]] int side(int distance) const { return (corner() & distance) != 0 ? 1 : 0; }
  [[nodiscard]] int neighbour(int distance) const {
    const int other = corner() ^ distance;
    return other < extra_ ? 2 * other + 1 : other + extra_;
  }

 private:
  [[nodiscard]] int corner() const { return rank_ < 2 * extra_ ? rank_ / 2 : rank_ - extra_; }

  int rank_;
  int size_;
  int extra_;
};

// Makes an allreduce for a hypercube serve any group: the ranks outside hand in their input
// first, and get the result last.
Task allreduce_on_hypercube(Comm comm, Call call, Task (*allreduce)(Comm, Call));
// What that adds: 2 * (alpha + n * beta) + n * gamma, unless P is a power of two.
Cost hypercube_folding_cost(const CostModel& model, double bytes);
// One exchange between corners.
Cost hypercube_step_cost(const CostModel& model, int distance, double bytes);

}  // namespace collsim
