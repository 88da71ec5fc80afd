#pragma once

#include <deque>
#include <set>

#include "traces/replay/graph.hpp"
#include "traces/replay/replay_tracer.hpp"
#include "traces/replay/time_breakdown.hpp"

namespace collsim::replay {

// A workload's communicators on a replay back end, and the collectives that run on them.
class Collectives {
 public:
  struct CollectivePlan {
    drivers::Selection selection;
    std::size_t row = 0;
    std::uint32_t group = 0;
  };

  Collectives(const ReplayContext& context, TimeBreakdown& breakdown, ReplayTracer& tracer,
              const std::vector<Group>& groups);

  // The group's communicator, as seen by the workload's rank `rank`.
  [[nodiscard]] Comm comm(std::uint32_t group, int rank) const;
  // The row of the time breakdown for the group's calls of this operation and algorithm.
  std::size_t row_for(std::uint32_t group, std::string_view operation, std::string algorithm);
  // Chooses the algorithm, unless `variant` is given. The plan lives as long as this object.
  const CollectivePlan& plan_for(const Collective& collective, const Variant* variant = nullptr);
  // Must run in a fiber whose call_id is the plan's.
  [[nodiscard]] Task run(Comm comm, const CollectivePlan* plan, int rank,
                         drivers::Recurrence recurrence) const;
  // These record the start and the end of a call that a workload plays by itself.
  [[nodiscard]] ReplayTracer::Call open(const CollectivePlan& plan, int rank) const;
  void close(const Comm& comm, const CollectivePlan& plan, int rank, Bytes bytes,
             const ReplayTracer::Call& call) const;
  // The members of the group that the back end hosts.
  [[nodiscard]] int hosted_members(std::uint32_t group) const {
    return communicators_[group].hosted;
  }

 private:
  struct Communicator {
    std::uint32_t rank_group = 0;
    int hosted = 0;
    std::uint8_t block_set = 0;
    std::vector<std::pair<int, int>> places;  // (workload rank, group rank), sorted
    std::optional<detail::MachineSummary> summary{};
  };

  const ReplayContext& context_;
  TimeBreakdown& breakdown_;
  ReplayTracer& tracer_;
  const std::vector<Group>& groups_;
  std::vector<Communicator> communicators_;
  std::deque<CollectivePlan> plans_;
  std::set<std::pair<std::size_t, std::uint32_t>> groups_in_rows_;
};

}  // namespace collsim::replay
