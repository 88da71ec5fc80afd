#pragma once

#include <unordered_map>

#include "algorithms/drivers/replay_backend.hpp"
#include "sim/run/simulator.hpp"

namespace collsim::sim {

// Skips iterations of a workload's loops, once every member of a loop keeps a steady pace.
//
// Other ranks may be doing something else meanwhile, so the simulation as a whole is not in a
// steady state. Each member therefore sleeps for as long as its skipped iterations would take. The
// other ranks may change that pace at any time, so a skip is limited to a multiple of the
// iterations over which the pace has held.
class WorkloadLoops {
 public:
  explicit WorkloadLoops(Simulator& simulator);

  drivers::LoopSkip skip_from(detail::Loop& loop, drivers::LoopMembers members);
  [[nodiscard]] bool has_skipped() const { return has_skipped_; }

 private:
  struct Member {
    // The latest checkpoint.
    int index = 0;
    Time time{};
    std::uint64_t bytes_sent = 0;
    Bandwidth send_rate{0};  // in the latest window
    int window = 0;          // the iterations until the next; 0 while it is not measured
    int measured_from = 0;
    std::size_t changes = 0;  // the fabric's changes when measuring began
    double period = 0;        // picoseconds for each iteration, in the latest window
    int steady_since = 0;     // the iteration from which all periods have agreed
    int agreements = 0;       // of consecutive windows, since the latest skip

    [[nodiscard]] bool is_settled() const { return agreements >= 2; }
  };
  struct RunningLoop {
    std::vector<Member> members;
    int settled = 0;
    int gone = 0;
    int reached = 0;  // the highest iteration that a member has begun
    // Each member skips `skip_count` iterations when it comes to `skip_at`.
    int skip_at = 0;
    int skip_count = 0;
  };

  void start_measuring(RunningLoop& shared, Member& member, int index);
  void measure(RunningLoop& shared, Member& member, int index);
  [[nodiscard]] bool may_skip(const RunningLoop& shared, int count, bool has_all_ranks) const;
  void plan_skip(RunningLoop& shared, int count);

  Simulator& simulator_;
  Time min_window_;
  std::unordered_map<std::uint64_t, RunningLoop> loops_;
  bool has_skipped_ = false;
};

}  // namespace collsim::sim
