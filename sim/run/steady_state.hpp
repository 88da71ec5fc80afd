#pragma once

#include <deque>
#include <unordered_map>

#include "sim/run/settling.hpp"
#include "sim/run/shortened_runs.hpp"
#include "sim/run/simulator.hpp"

namespace collsim::sim {

// Skips iterations of declared loops, once the pace of all running loops has settled.
//
// A skip does not advance the simulator's clock. In a steady state the simulation looks the same
// some iterations later, so each loop loses those iterations, their time is added to the result,
// and later faults come that much sooner. Loops of one depth skip together, as they compete for
// links. Their outer loops are not affected, and their inner loops are part of each iteration.
class SteadyState final : public detail::LoopHook {
 public:
  SteadyState(Simulator& simulator, LoopLimit limit);

  // The simulator's time plus all the time skipped.
  [[nodiscard]] Time elapsed() const { return clock_of(0); }
  [[nodiscard]] const std::vector<Skip>& skips() const { return skips_; }

  // The count of the loops that were cut short, or 0 if none was.
  [[nodiscard]] int count_of_shortened() const { return count_of_shortened_; }
  // True if a loop long enough to be shortened was skipped in a steady state instead.
  [[nodiscard]] bool has_skipped_long_loop() const { return has_skipped_long_loop_; }

  // These three throw ShortcutFailed if a rank does not take part in a skip as the others did.
  bool enter(detail::Loop& loop) override;
  void leave(const detail::Loop& loop) override;
  int begin_iteration(const detail::Loop& loop) override;

 private:
  static constexpr std::uint64_t never = UINT64_MAX;

  struct OpenCheckpoint : Checkpoint {
    std::size_t arrivals = 0;
    Time completed{};  // by the simulator's clock
  };
  // A loop as all its members run it. A member is a fiber, and usually a rank has one.
  struct SharedLoop {
    std::uint64_t key = 0;
    std::size_t depth = 0;  // 1 for an outermost loop
    int count = 0;
    int lead_in = 0;
    int channel = -1;
    std::uint32_t members = 0;
    std::uint32_t members_gone = 0;
    int reached = 0;  // the highest iteration that a member has begun
    // The measurement of its pace, which starts again whenever that pace could change.
    std::uint64_t measured_since = never;  // `pace_changes` at its start
    int measured_from = 0;                 // the iteration at its start
    std::deque<OpenCheckpoint> checkpoints{};
    int next_checkpoint = 0;
    std::pair<int, int> windows{};  // the latest and the next, in iterations
    // In picoseconds. The pace has settled once two checkpoints in a row have given the same
    // period.
    double latest_period = 0;
    std::optional<double> period{};
    // Each member skips `skip_count` iterations when it comes to `skip_at`.
    int skip_at = 0;
    int skip_count = 0;
    bool is_shortened = false;  // that skip adds no time

    // The skip begins after `reached`, and leaves the last two iterations.
    [[nodiscard]] int skippable() const { return count - 3 - reached; }
  };
  // The loops of one depth.
  struct Level {
    std::unordered_map<std::uint64_t, SharedLoop> loops;
    std::uint64_t changes = 0;     // members that came or went, and skips
    std::uint64_t iterations = 0;  // begun by any member
    // The loops that have settled since `pace_changes` was `settled_since`.
    std::size_t settled = 0;
    std::uint64_t settled_since = never;
    std::uint64_t next_attempt = 0;  // in `iterations`
    Time skipped{};
  };

  [[nodiscard]] bool needs_common_pace() const;
  // Grows with all that could change the pace of the loops of that depth.
  [[nodiscard]] std::uint64_t pace_changes(std::size_t depth) const;
  // Includes the time that deeper loops have skipped.
  [[nodiscard]] Time clock_of(std::size_t depth) const;
  [[nodiscard]] double actions_per_iteration(std::size_t depth) const;

  void shorten(SharedLoop& shared);
  void on_first_arrival(SharedLoop& shared, int index);
  void check_settled(SharedLoop& shared);
  void try_to_skip(const SharedLoop& latest);

  Simulator& simulator_;
  detail::Runtime& runtime_;
  LoopLimit limit_;
  int count_of_shortened_ = 0;
  bool has_skipped_long_loop_ = false;
  Time min_window_;
  std::array<Level, detail::Runtime::max_loop_depth + 1> levels_;  // by depth
  std::vector<Skip> skips_;
};

}  // namespace collsim::sim
