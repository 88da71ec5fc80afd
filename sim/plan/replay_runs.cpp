#include "sim/plan/replay_runs.hpp"

#include <algorithm>

#include "sim/run/loggops.hpp"

namespace collsim::plan {
namespace {

int nodes_of(const replay::Workload& job, int ranks_per_node) {
  return (job.traits().ranks + ranks_per_node - 1) / ranks_per_node;
}

// The world ranks of each job. If interleaved, each job's nodes are spread evenly over all nodes.
std::vector<std::vector<WorldRank>> ranks_of_jobs(const ReplayRun& run, const Layout& layout) {
  std::vector<std::vector<WorldRank>> members(run.jobs.size());
  std::vector<std::pair<double, std::size_t>> owners;
  for (std::size_t job = 0; job < run.jobs.size(); ++job) {
    const int nodes = nodes_of(*run.jobs[job], layout.ranks_per_node);
    for (int node = 0; node < nodes; ++node)
      owners.emplace_back(run.is_interleaved ? (node + 0.5) / nodes : 0, job);
  }
  std::ranges::sort(owners);
  for (int node = 0; node < std::ssize(owners); ++node) {
    for (int slot = 0; slot < layout.ranks_per_node; ++slot) {
      members[owners[static_cast<std::size_t>(node)].second].push_back(
          WorldRank{node * layout.node_stride() + slot * layout.slot_stride()});
    }
  }
  for (std::size_t job = 0; job < run.jobs.size(); ++job) {
    std::ranges::sort(members[job]);
    members[job].resize(static_cast<std::size_t>(run.jobs[job]->traits().ranks));
  }
  return members;
}

}  // namespace

int ReplayRun::ranks() const { return nodes_for(1); }

std::uint64_t ReplayRun::steps() const {
  std::uint64_t steps = 0;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    if (only.value_or(job) == job) steps += jobs[job]->traits().steps;
  }
  return steps;
}

int ReplayRun::nodes_for(int ranks_per_node) const {
  std::int64_t nodes = 0;
  for (const replay::Workload* job : jobs) nodes += nodes_of(*job, ranks_per_node);
  if (nodes > max_ranks_in_job)
    throw InputError("the jobs together pass the limit of {} ranks.", max_ranks_in_job);
  return static_cast<int>(nodes);
}

std::vector<replay::Outcome> ReplayRun::play(drivers::ReplayBackend& backend, const Layout& layout,
                                             const ReplayPolicy& policy,
                                             sim::ProgressCounter* progress) const {
  std::vector<std::vector<WorldRank>> members = ranks_of_jobs(*this, layout);
  std::vector<replay::Part> parts;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    if (only.value_or(job) == job)
      parts.emplace_back(jobs[job],
                         policy.context_for(backend, *jobs[job], std::move(members[job])));
  }
  for (auto& [workload, context] : parts) context.progress = progress;
  return replay::play(std::move(parts));
}

RunOutcomes replay_loggops(const ReplayPlan& plan, const sim::LogGops& model) {
  sim::LogGopsSetup setup{model};
  RunOutcomes results{"LogGOPS"};
  for (const ReplayRun& run : plan.runs) {
    setup.layout = {run.ranks()};
    setup.has_streams = std::ranges::any_of(
        run.jobs, [](const replay::Workload* job) { return job->traits().has_streams; });
    results.outcomes.push_back(
        run.play(*sim::make_loggops_replay(setup), setup.layout, plan.policy));
  }
  return results;
}

}  // namespace collsim::plan
