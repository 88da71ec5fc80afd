#pragma once

#include "traces/replay/path_tracker.hpp"

namespace collsim::replay {

// Follows a workload's operations, for its critical path and its timeline. It does nothing unless
// the context asks for one of them.
class ReplayTracer {
 public:
  // One rank's part in a collective call.
  struct Call {
    const void* plan = nullptr;
    std::uint64_t number = 0;  // among the plan's calls
    Time start{};
  };

  explicit ReplayTracer(const ReplayContext& context);

  [[nodiscard]] bool is_on() const { return is_on_; }

  // As for a Listener. Ranks are the workload's, and a wildcard's peer is negative.
  void started(int rank, int peer, const drivers::TraceOp& op);
  void matched(int rank, const drivers::TraceOp& op);
  void finished(int rank, const drivers::TraceOp& op);
  // The computation that is about to finish has held up the rank's messages.
  void awaited_progress(int rank, Time span);

  // `members` is the number of the group's ranks that the back end hosts.
  Call begin_call(int rank, const void* plan, int members);
  void end_call(int rank, const Call& call, std::size_t row, Bytes bytes);
  // The rank's time since its latest event went to this.
  void add_untraced(int rank, std::uint32_t activity);
  // Says what the rank's next pause stands for. Activity::skipped stands for iterations like the
  // one since `begin_iteration`.
  void name_next_pause(int rank, std::uint32_t activity);
  void begin_iteration(int rank);

  void add_to(Outcome& outcome) const;

 private:
  using Path = PathTracker::Path;
  struct OpenOp {
    Time start;
    int peer;
    Path before;
  };
  struct OpenCall {
    int members_left = 0;
    Path before{};  // of the member that came last
  };
  struct RankState {
    std::uint32_t next_pause = Activity::pause;
    Path iteration_start{};
    bool stalls_messages = false;
    Path stall{};  // to the end of the last computation that did so
    std::vector<OpenCall*> open_calls{};
    int place = -1;  // among the ranks that have spans, in the order of their first
  };

  [[nodiscard]] Time now(int rank) const {
    return context_.backend->now(context_.members[static_cast<std::size_t>(rank)]);
  }
  RankState& state_of(int rank) { return ranks_[static_cast<std::size_t>(rank)]; }
  void follow_cause(int rank, const drivers::TraceOp& op, OpenOp& open);
  void keep(const Span& span);

  const ReplayContext& context_;
  bool is_on_ = context_.finds_critical_path || context_.keeps_spans;
  std::vector<RankState> ranks_;
  PathTracker paths_{ranks_.size()};
  std::map<std::pair<int, const drivers::TraceOp*>, OpenOp> ops_;
  std::map<std::pair<const void*, int>, std::uint64_t> calls_begun_;  // by plan and rank
  std::map<std::pair<const void*, std::uint64_t>, OpenCall> calls_;
  std::vector<Span> spans_;
  int ranks_seen_ = 0;
  int rank_stride_ = 1;  // only every so many ranks keep their spans
  bool lacks_spans_ = false;
};

}  // namespace collsim::replay
