#include "cli/replay_runs.hpp"

#include <algorithm>

#include "sim/run/loggops.hpp"

namespace collsim::cli {
namespace {

int nodes_of(const replay::Workload& job, int ranks_per_node) {
  return (job.traits().ranks + ranks_per_node - 1) / ranks_per_node;
}

// Interleaved, each job's nodes are spread evenly among all.
std::vector<std::vector<WorldRank>> seats_of(const Run& run, const Layout& layout) {
  std::vector<std::vector<WorldRank>> seats(run.jobs.size());
  std::vector<std::pair<double, std::size_t>> owners;
  for (std::size_t job = 0; job < run.jobs.size(); ++job) {
    const int nodes = nodes_of(*run.jobs[job], layout.ranks_per_node);
    for (int node = 0; node < nodes; ++node)
      owners.emplace_back(run.is_interleaved ? (node + 0.5) / nodes : 0, job);
  }
  std::ranges::sort(owners);
  for (int node = 0; node < std::ssize(owners); ++node) {
    for (int slot = 0; slot < layout.ranks_per_node; ++slot) {
      seats[owners[static_cast<std::size_t>(node)].second].push_back(
          WorldRank{node * layout.node_stride() + slot * layout.slot_stride()});
    }
  }
  for (std::size_t job = 0; job < run.jobs.size(); ++job) {
    std::ranges::sort(seats[job]);
    seats[job].resize(static_cast<std::size_t>(run.jobs[job]->traits().ranks));
  }
  return seats;
}

}  // namespace

int Run::ranks() const { return nodes_for(1); }

std::uint64_t Run::steps() const {
  std::uint64_t steps = 0;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    if (only.value_or(job) == job) steps += jobs[job]->traits().steps;
  }
  return steps;
}

int Run::nodes_for(int ranks_per_node) const {
  std::int64_t nodes = 0;
  for (const replay::Workload* job : jobs) nodes += nodes_of(*job, ranks_per_node);
  if (nodes > max_ranks_in_job)
    throw InputError("the jobs together pass the limit of {} ranks.", max_ranks_in_job);
  return static_cast<int>(nodes);
}

std::vector<replay::Outcome> Run::play(drivers::ReplayBackend& backend, const Layout& layout,
                                       const ReplayPolicy& policy, sim::Progress* progress) const {
  std::vector<std::vector<WorldRank>> seats = seats_of(*this, layout);
  std::vector<replay::Part> parts;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    if (only.value_or(job) == job)
      parts.emplace_back(jobs[job], policy.context(backend, *jobs[job], std::move(seats[job])));
  }
  for (auto& [workload, context] : parts) context.progress = progress;
  return replay::play(std::move(parts));
}

Results play_loggops(std::string_view model, const ReplayPolicy& policy,
                     const std::vector<Run>& runs) {
  sim::LogGopsSetup setup{reading("--loggops", [&] { return sim::parse_loggops(model); })};
  Results results{"LogGOPS"};
  for (const Run& run : runs) {
    setup.layout = {run.ranks()};
    setup.has_streams = std::ranges::any_of(
        run.jobs, [](const replay::Workload* job) { return job->traits().has_streams; });
    results.outcomes.push_back(run.play(*sim::make_loggops_replay(setup), setup.layout, policy));
  }
  return results;
}

}  // namespace collsim::cli
