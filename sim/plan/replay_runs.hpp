// The runs of a replay, and the three back ends that can play them.
#pragma once

#include "sim/plan/replay_policy.hpp"
#include "sim/run/parallel_map.hpp"

// Outcomes travel between processes.
namespace collsim::detail {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Traffic, messages, payload_bytes)
}  // namespace collsim::detail

namespace collsim::replay {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankTimes, computation, overlapped, exposed, finish, exposed_by)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Row, group, operation, algorithm, group_size, members, calls,
                                   bytes, seconds, is_chosen)
// Spans are many, so they travel without the names of their fields.
inline void to_json(nlohmann::json& json, const Span& span) {
  json = std::tie(span.rank, span.activity, span.peer, span.bytes, span.start, span.end);
}
inline void from_json(const nlohmann::json& json, Span& span) {
  std::tie(span.rank, span.activity, span.peer, span.bytes, span.start, span.end) =
      json.get<std::tuple<int, std::uint32_t, int, Bytes, Time, Time>>();
}
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, ranks, rows, traffic, link_bytes, shortcuts,
                                   critical_path, spans, lacks_spans)
}  // namespace collsim::replay

namespace collsim::plan {

// Jobs that are placed on the machine together.
struct ReplayRun {
  std::vector<const replay::Workload*> jobs;
  bool is_interleaved = false;
  std::optional<std::size_t> only{};  // the one job that runs, while the others' nodes stay idle
  double rough_messages = 0;          // 0 if unknown

  [[nodiscard]] int ranks() const;
  [[nodiscard]] std::uint64_t steps() const;
  // Jobs share no node.
  [[nodiscard]] int nodes_for(int ranks_per_node) const;
  // Returns an outcome for each job that runs. The layout must have room for all jobs.
  [[nodiscard]] std::vector<replay::Outcome> play(drivers::ReplayBackend& backend,
                                                  const Layout& layout, const ReplayPolicy& policy,
                                                  sim::ProgressCounter* progress = nullptr) const;
};

// All that a back end needs to replay a request.
struct ReplayPlan {
  const ReplayRequest& request;
  const Cluster& cluster;
  const ReplayPolicy& policy;
  const std::vector<ReplayRun>& runs;
  const Diagnostics& diagnostics;
};

struct RunOutcomes {
  std::string backend;
  std::vector<std::vector<replay::Outcome>> outcomes{};    // by run, then by job
  std::vector<std::shared_ptr<const Machine>> machines{};  // by run; only if simulated
  int nodes_used = 0;
};

RunOutcomes replay_simulated(const ReplayPlan& plan);
RunOutcomes replay_loggops(const ReplayPlan& plan, const sim::LogGops& model);
void replay_emulated(const ReplayPlan& plan, emu::Setup setup,
                     const std::function<void(const RunOutcomes&)>& on_outcomes);

}  // namespace collsim::plan
