#pragma once

#include <map>
#include <unordered_map>

#include "algorithms/drivers/replay_backend.hpp"
#include "sim/run/simulator.hpp"

namespace collsim::sim {

// Skips the messages of a collective call that keeps taking the same time.
//
// The members of a skipped call wait for each other, and then sleep for as long as each took in the
// last simulated call. A later simulated call counts the traffic of the skipped ones. A call is
// skipped only if no other traffic could meet it: its links are its own, and its ranks have nothing
// else in flight on them.
class RepeatedCalls {
 public:
  explicit RepeatedCalls(Simulator& simulator);

  // Awaits `messages`, unless it skips the call.
  Task call(Comm comm, const drivers::Selection* selection, bool is_last, Task messages);
  // A point-to-point message begins or ends to move.
  void note_message(WorldRank from, WorldRank to, bool begins);
  [[nodiscard]] bool has_skipped() const { return has_skipped_; }

 private:
  // What a rank's traffic can take.
  enum Medium : std::uint8_t { within_domain, fabric };
  struct Load {
    int in_flight = 0;
    std::uint64_t begun = 0;
  };
  // One call, from its first member's entry until its last member's exit.
  struct OpenCall {
    bool is_skipped = false;
    bool is_disturbed = false;
    std::uint64_t added_weight = 0;
    std::size_t entered = 0;
    std::size_t left = 0;
    Time last_entry{};
    std::vector<Time> exits{};
    std::vector<detail::Action*> waiters{};
  };
  // All calls of one selection.
  struct Series {
    std::vector<WorldRank> members;  // those that are simulated, in rising order
    std::vector<Medium> media;
    bool has_own_links = false;
    std::vector<std::uint64_t> calls_begun{};  // by member
    std::map<std::uint64_t, OpenCall> open{};
    std::vector<Time> spans{};  // by member, from the last entry until its exit
    int agreements = 0;
    int skipped = 0;                   // since the last simulated call
    std::uint64_t skipped_weight = 0;  // likewise
  };

  Series& series_of(const Comm& comm, const drivers::Selection& selection);
  [[nodiscard]] Series make_series(const RankGroup& group) const;
  OpenCall decide(Series& series, WorldRank rank, bool is_last);
  static void learn(Series& series, const OpenCall& call);
  Load& load_of(WorldRank rank, Medium medium) {
    return loads_[static_cast<std::size_t>(rank)].at(medium);
  }
  // Returns the transfers that the rank has begun or has in flight on the series's media.
  Load change_load(const Series& series, WorldRank rank, int by);

  Simulator& simulator_;
  const RankMap& rank_map_ = simulator_.rank_map();
  detail::Runtime& runtime_ = simulator_.transport().runtime();
  std::unordered_map<const drivers::Selection*, Series> series_;
  std::vector<std::array<Load, 2>> loads_;  // by rank, then by Medium
  bool has_skipped_ = false;
};

}  // namespace collsim::sim
