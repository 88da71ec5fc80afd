#pragma once

#include "sim/point/point.hpp"

namespace collsim::sim {

// Turns the ranks' own times into the single time that a benchmark would report.
class BenchmarkTimer {
 public:
  struct RankTimes {
    Time halfway;  // when half of the queued calls had been made
    Time last_receipt;
    Time end;
  };

  explicit BenchmarkTimer(const Point& point);

  // All ranks start at 0, unless the system says that MPI's barrier releases them at different
  // times.
  [[nodiscard]] Time start_of(int rank) const;
  [[nodiscard]] bool has_skew() const;
  // The number of nodes after which the ranks' starting times repeat.
  [[nodiscard]] int skew_period() const { return skew_period_; }
  void stop(int rank, RankTimes times);

  // The mean time of a timed call, multiplied by the number of calls that were simulated.
  [[nodiscard]] double seconds() const;
  [[nodiscard]] double mean_receive_rate() const { return total_receive_rate_ / ranks_; }
  [[nodiscard]] Time end() const { return end_; }

 private:
  const Point& point_;
  Tracked<Time> skew_ = point_.machine->cluster().system().tracked(param::barrier_skew);
  int skew_period_;
  Time end_{};
  Time longest_{};
  double total_seconds_ = 0;
  double total_late_seconds_ = 0;
  double total_receive_rate_ = 0;
  int ranks_ = 0;
};

}  // namespace collsim::sim
