#pragma once

#include "traces/replay/collectives.hpp"

namespace collsim::replay {

// The base of a workload whose ranks are coroutines. Unlike a graph, such a workload takes no
// memory for operations still to come, and can declare loops.
class CoroutineReplayer : public Replayer, drivers::Listener {
 public:
  [[nodiscard]] Outcome outcome() const override;

 protected:
  using CollectivePlan = Collectives::CollectivePlan;

  // The name is for the report of a deadlock.
  CoroutineReplayer(std::string name, ReplayContext context, std::vector<Group> groups);

  // Starts `play` on each rank that the back end hosts.
  void start_ranks();
  virtual Task play(int rank) = 0;

  // For a workload that posts its messages long before it needs them.
  void times_only_matched_messages() { times_unmatched_ = false; }

  [[nodiscard]] Time now(int rank) const { return context_.backend->now(in_world(rank)); }
  // A computation or a pause. A rank awaits it before it starts another.
  Request perform(int rank, const TraceOp& op);
  // A pause that counts on the critical path as a part of the plan's calls.
  Request delay_for(int rank, const CollectivePlan& plan, Time duration);
  // The operation must outlive the replay, and a rank must use it only once. A send is ready as
  // soon as it has started.
  Request send(int rank, const TraceOp& op, int to) { return post(rank, op, to); }
  Request receive(int rank, const TraceOp& op, int from) { return post(rank, op, from); }
  // When the rank's latest receive with that tag, 0 or 1, met its send.
  [[nodiscard]] Time last_match(int rank, std::size_t tag) {
    return state_of(rank).matches.at(tag);
  }

  Task call(const Comm& comm, const CollectivePlan& plan, int rank,
            drivers::Recurrence recurrence = drivers::Recurrence::unknown);

  // Declares a loop that all members of the group run, and that a simulation may shorten. All its
  // iterations but the first and the last must be alike. Loops must not be nested.
  Task repeat(std::uint32_t group, int rank, int count, std::function<Task(int)> iteration);
  // Counts toward Workload::Traits::steps.
  void note_steps(std::uint64_t steps) const;

  ReplayContext context_;
  detail::Runtime& runtime_ = context_.backend->runtime();
  std::vector<Group> groups_;
  TimeBreakdown breakdown_{context_};
  ReplayTracer tracer_{context_};
  Collectives collectives_{context_, breakdown_, tracer_, groups_};

 private:
  struct RankState {
    TraceOp local_op;
    std::vector<std::pair<const TraceOp*, detail::Action*>> awaited;
    std::array<Time, 2> matches{};
  };

  [[nodiscard]] WorldRank in_world(int rank) const {
    return context_.members[static_cast<std::size_t>(rank)];
  }
  [[nodiscard]] int rank_of(const drivers::PostedOp& posted) const {
    return ranks_[static_cast<std::size_t>(posted.rank)];
  }
  RankState& state_of(int rank) { return states_[static_cast<std::size_t>(rank)]; }
  Request post(int rank, const TraceOp& op, int peer);
  void complete(int rank, const TraceOp& op);
  Task play_to_end(int rank);

  [[nodiscard]] bool needs_progress_calls() const override { return context_.needs_progress_calls; }
  void started(const drivers::PostedOp& posted) override;
  void matched(const drivers::PostedOp& posted) override;
  void awaited_progress(const drivers::PostedOp& posted, Time span) override;
  void finished(const drivers::PostedOp& posted) override;

  std::string name_;
  std::vector<int> ranks_;  // by world rank
  std::vector<RankState> states_;
  bool times_unmatched_ = true;
  int playing_ = 0;
};

}  // namespace collsim::replay
