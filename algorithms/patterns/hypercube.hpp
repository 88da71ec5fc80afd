#pragma once

#include <bit>

#include "algorithms/patterns/swing.hpp"

namespace collsim {

// The largest hypercube in a group; a corner is a rank of the hypercube. With e extra ranks, the
// first 2e form pairs, and one of each pair takes part (Rabenseifner and Träff, EuroPVM/MPI 2004).
class Hypercube {
 public:
  // The order of the dimensions: the nearest first, the farthest first, or Swing's.
  enum class Order : std::uint8_t { near, far, swing };
  enum class Participant : std::uint8_t { even, odd };

  // Swing follows the dimensions of a torus, if the group is in their order.
  Hypercube(const Comm& comm, Order order, Participant participant = Participant::odd,
            TorusPort port = {});
  Hypercube(int rank, int ranks, Order order, Participant participant = Participant::odd)
      : rank_(rank),
        size_(size_for(ranks)),
        extra_(ranks - size_),
        order_(order),
        participant_(participant),
        swing_(size_, {}) {}

  static int size_for(int ranks) {
    return static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks)));
  }

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int steps() const { return std::countr_zero(static_cast<unsigned>(size_)); }
  [[nodiscard]] bool is_paired() const { return rank_ < 2 * extra_; }
  [[nodiscard]] bool is_outside() const { return rank_at(corner()) != rank_; }
  [[nodiscard]] int partner() const { return rank_ ^ 1; }

  [[nodiscard]] int corner() const { return corner_of(rank_); }
  [[nodiscard]] int corner_of(int rank) const {
    return rank < 2 * extra_ ? rank / 2 : rank - extra_;
  }
  // A corner represents the ranks from its first rank up to the next corner's.
  [[nodiscard]] int first_rank(int corner) const { return corner + std::min(corner, extra_); }
  [[nodiscard]] int rank_at(int corner) const {
    return first_rank(corner) + (corner < extra_ && participant_ == Participant::odd ? 1 : 0);
  }

  [[nodiscard]] int peer(int step) const;
  // 0 or 1: the half that the caller keeps at that step.
  [[nodiscard]] int side(int step) const { return (place() >> (steps() - 1 - step)) & 1; }
  // The part that the caller keeps after all steps, and the corner that keeps a given part.
  [[nodiscard]] int place() const;
  [[nodiscard]] int corner_with(int place) const;

 private:
  int rank_;
  int size_;
  int extra_;
  Order order_;
  Participant participant_;
  Swing swing_;
};

// The half of its remaining data that a corner keeps at a step, and the half that it sends.
Buffer kept_at(Buffer data, const Hypercube& cube, int step);
Buffer given_at(const Buffer& data, const Hypercube& cube, int step);

// Reduce-scatter by recursive halving, and the matching allgather by recursive doubling.
Task halve(Comm comm, Hypercube cube, Buffer input, Buffer output, Op op);
Task double_back(Comm comm, Hypercube cube, Buffer output);
// Leaves a pair's sum in the even rank's output. Each rank reduces one half.
Task fold_by_halves(Comm comm, Buffer input, Buffer output, Op op);

// Chooses between `fold_by_halves` and sending the extra rank's whole vector.
Parameter fold_parameter();
Cost fold_cost(const CostModel& model, double bytes, const Settings& settings);

// Extends a power-of-two allreduce to any group: the extra ranks send their input first, and
// receive the result last.
using CubeStep = Task (*)(Comm, Hypercube, Call);
Task allreduce_on_hypercube(Comm comm, Hypercube cube, Call call, CubeStep allreduce);
// The cost of the extra ranks: 2 * (alpha + n * beta) + n * gamma, unless P is a power of two.
Cost hypercube_folding_cost(const CostModel& model, double bytes);
// One exchange between corners.
Cost hypercube_step_cost(const CostModel& model, Hypercube::Order order, int step, double bytes);
// All steps, with half the bytes, then a quarter, and so on.
Cost halving_cost(const CostModel& model, Hypercube::Order order, double bytes, bool reduces);

}  // namespace collsim
