#pragma once

#include "sim/run/simulation.hpp"

namespace collsim::sim {

// Turns the ranks' own times into the one that a benchmark would report.
class BenchmarkTimer {
 public:
  // Of one rank.
  struct Laps {
    Time halfway;  // through the rounds
    Time last_receipt;
    Time end;
  };

  explicit BenchmarkTimer(const Point& point) : point_(point) {}

  // Unless MPI's is skewed, all ranks start together, as after a perfect barrier.
  [[nodiscard]] Time start_of(int rank) const;
  void stop(int rank, Laps laps);

  // Of the rounds that were played, as if all were like the mean of those that are timed.
  [[nodiscard]] double seconds() const;
  [[nodiscard]] double mean_per_second() const { return total_per_second_ / ranks_; }
  [[nodiscard]] Time end() const { return end_; }

 private:
  const Point& point_;
  Tracked<Time> skew_ = point_.machine->cluster().system().tracked(param::barrier_skew);
  Time end_{};
  Time longest_{};
  double total_seconds_ = 0;
  double total_late_seconds_ = 0;
  double total_per_second_ = 0;
  int ranks_ = 0;
};

}  // namespace collsim::sim
