#pragma once

#include <map>
#include <unordered_map>

#include "algorithms/drivers/replay_backend.hpp"
#include "sim/run/simulator.hpp"

namespace collsim::sim {

// Skips the messages of a collective call that keeps taking the same time.
//
// The members of a skipped call wait for each other, and then sleep for as long as each took in a
// simulated call. A later simulated call counts the traffic of the skipped ones. Only a call whose
// links no other ranks use is skipped. If its own ranks have other traffic there, a skip can be
// wrong by the time that the two overlap, so each rank has a budget for that time.
class RepeatedCalls {
 public:
  explicit RepeatedCalls(Simulator& simulator);

  // The budget is a share of this time, and is 0 until it is set.
  void set_computation(Time computation);
  // Awaits `messages`, unless it skips the call.
  Task call(Comm comm, const drivers::Selection* selection, bool is_last, Task messages);
  // Awaits the receive of a point-to-point message. It then waits for as long as the flows of
  // skipped calls would have held the message up.
  Task receive(WorldRank from, WorldRank to, Request message);
  [[nodiscard]] bool has_skipped() const { return has_skipped_; }

 private:
  // What a rank's traffic can take.
  enum Medium : std::uint8_t { within_domain, fabric };
  struct Load {
    int in_flight = 0;
    int skipped = 0;  // among those
    Time since{};     // the last change
    Time shared{};    // the time with several transfers in flight
    Time skipping{};  // the time with a skipped call in flight
    // Of the latest skipped call.
    Time skip_end{};
    int skipped_flows = 1;
  };
  struct RankState {
    std::array<Load, 2> loads{};  // by Medium
    Time spent{};                 // of the budget
  };
  // What one simulated call took.
  struct Sample {
    std::vector<Time> spans{};  // by member, from the last entry until its exit
    Time shared{};              // the longest that a member had other traffic meanwhile
  };
  // One call, from its first member's entry until its last member's exit.
  struct OpenCall {
    bool is_skipped = false;
    std::uint64_t added_weight = 0;
    std::size_t entered = 0;
    std::size_t left = 0;
    Time last_entry{};
    Sample sample{};  // with the times of exit, until all have left
    std::vector<detail::Action*> waiters{};
  };
  // All calls of one selection.
  struct Series {
    std::vector<WorldRank> members;  // those that are simulated, in rising order
    std::vector<Medium> media;
    std::array<int, 2> flows{1, 1};  // that share a member's link, by Medium
    bool has_own_links = false;
    bool borrows_links = false;
    std::vector<std::uint64_t> calls_begun{};  // by member
    std::map<std::uint64_t, OpenCall> open{};
    Sample sample{};
    int agreements = 0;
    int skipped = 0;                   // since the last simulated call
    std::uint64_t skipped_weight = 0;  // likewise
  };

  Series& series_of(const Comm& comm, const drivers::Selection& selection);
  [[nodiscard]] Series make_series(const RankGroup& group, const Variant& variant) const;
  [[nodiscard]] bool may_skip(const Series& series, WorldRank rank);
  OpenCall decide(Series& series, WorldRank rank, bool is_last);
  static void learn(Series& series, Sample sample);
  Task sleep_through(const Series* series, OpenCall* open, std::size_t member);
  RankState& state_of(WorldRank rank) { return ranks_[static_cast<std::size_t>(rank)]; }
  // These return the time for which the rank has so far had several transfers on those media.
  Time change_load(WorldRank rank, Medium medium, int by, bool is_skipped);
  Time change_load(WorldRank rank, const Series& series, int by, bool is_skipped);

  Simulator& simulator_;
  const RankMap& rank_map_ = simulator_.rank_map();
  detail::Runtime& runtime_ = simulator_.transport().runtime();
  std::unordered_map<const drivers::Selection*, Series> series_;
  std::vector<RankState> ranks_;
  Time budget_{};
  bool are_links_borrowed_ = false;  // by any group
  bool has_skipped_ = false;
};

}  // namespace collsim::sim
