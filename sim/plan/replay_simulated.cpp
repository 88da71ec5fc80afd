// A replay on a simulated machine.
#include <map>

#include "sim/plan/job_placement.hpp"
#include "sim/plan/plan.hpp"
#include "sim/plan/replay_runs.hpp"
#include "sim/plan/system_setup.hpp"
#include "sim/point/summary.hpp"
#include "sim/run/sim_replay.hpp"
#include "sim/run/workload_outline.hpp"

namespace collsim::plan {
namespace {

// The smallest number of ranks per node that fits the run on its nodes.
int ranks_per_node_for(const JobRequest& request, const Cluster& cluster, const ReplayRun& run) {
  const int nodes = request.nodes.empty() ? run.nodes_for(cluster.default_ranks_per_node())
                                          : request.nodes.front();
  if (std::cmp_less(nodes, run.jobs.size()))
    throw InputError("--nodes is {}, but each of the {} jobs needs nodes of its own.", nodes,
                     run.jobs.size());
  int ranks = std::min((run.ranks() + nodes - 1) / nodes, max_ranks_per_node);
  while (ranks < max_ranks_per_node && run.nodes_for(ranks) > nodes) ++ranks;
  // No launcher would split a tensor-parallel group that a node has room for.
  int together = 1;
  for (const replay::Workload* job : run.jobs)
    together = std::max(together, job->traits().ranks_per_group);
  const int whole_groups = (ranks + together - 1) / together * together;
  return whole_groups <= cluster.gpus() && request.nodes.empty() ? whole_groups : ranks;
}

void warn_of_layout(const ReplayPlan& plan, const ReplayRun& run, const Layout& layout) {
  const JobRequest& request = plan.request.job;
  const bool has_nodes = !request.nodes.empty();
  if (const int used = run.nodes_for(layout.ranks_per_node); has_nodes && used < layout.nodes) {
    plan.diagnostics.warn(fmt::format("at {} a node, the {} ranks use only {} of the {} nodes.",
                                      layout.ranks_per_node, run.ranks(), used, layout.nodes));
  }
  if (layout.nodes == 1) return;
  if (const int last = run.ranks() % layout.ranks_per_node; plan.cluster.rails() > 1 &&
                                                            run.jobs.size() == 1 && last > 0 &&
                                                            2 * last < layout.ranks_per_node) {
    plan.diagnostics.warn(fmt::format(
        "one node has {} where the others have {}, and a collective over all nodes uses only as "
        "many adapters on each. A host list in --placement can balance them.",
        counted(static_cast<std::size_t>(last), "rank"), layout.ranks_per_node));
  }
  if (has_nodes && !request.ranks_per_node && layout.ranks_per_node < plan.cluster.gpus()) {
    plan.diagnostics.warn(
        fmt::format("to fill the {} nodes, each has {} for its {} GPUs, so groups that could share "
                    "NVLink may not. Give the ranks per node to pack them.",
                    layout.nodes, counted(static_cast<std::size_t>(layout.ranks_per_node), "rank"),
                    plan.cluster.gpus()));
  }
}

PlacedJob place_run(const ReplayPlan& plan, const ReplayRun& run) {
  JobRequest request = plan.request.job;
  if (request.placement.kind != Placement::host_list) {
    if (!request.ranks_per_node)
      request.ranks_per_node = ranks_per_node_for(request, plan.cluster, run);
    if (request.nodes.empty())
      request.nodes = {run.nodes_for(std::max(request.ranks_per_node.value_or(1), 1))};
  }
  PlacedJob placed = place_jobs(request, plan.cluster).front();
  const Layout& layout = placed.layout;
  memory_for(request, plan.cluster, placed.shape.ranks_per_node);
  sim::require_valid_rank_faults(plan.cluster.system(), layout.ranks());
  if (layout.map && run.ranks() > layout.ranks())
    throw InputError("the workload has {} ranks, but {} lists only {}.", run.ranks(),
                     printable(request.placement.path), layout.ranks());
  if (layout.map) return placed;
  if (run.nodes_for(layout.ranks_per_node) > layout.nodes) {
    throw InputError("the workload's {} ranks need {} nodes of {}, but it is given {}.",
                     run.ranks(), run.nodes_for(layout.ranks_per_node),
                     counted(static_cast<std::size_t>(layout.ranks_per_node), "rank"),
                     layout.nodes);
  }
  warn_of_layout(plan, run, layout);
  return placed;
}

// A replay's point has no algorithm. Its job and traits are those of point-to-point messages.
sim::Point point_for_run(const ReplayPlan& plan, const ReplayRun& run, const Machine& machine,
                         const Layout& layout) {
  const ReplayPolicy& policy = plan.policy;
  const SimOptions& options = plan.request.options;
  const Job job =
      placed_on({.memory = policy.memory(), .offloads = sim::offloads_of(plan.cluster)}, layout);
  const bool computes = std::ranges::any_of(
      run.jobs, [&](const replay::Workload* each) { return policy.needs_progress_calls(*each); });
  const bool takes_no_shortcut = options.method.solver == sim::Solver::simgrid;
  sim::Shortcuts shortcuts = takes_no_shortcut ? sim::no_shortcuts : options.method.shortcuts;
  // A job that slept through a skip would not disturb the others.
  if (run.jobs.size() > 1) shortcuts.folding = shortcuts.steady_state = false;
  return policy.selector().point_for(
      {{}, job, policy.default_traits()}, machine, layout.cyclic,
      {.solver = options.method.solver,
       .is_cold = options.is_cold,
       .overlap = {.computes = computes},
       .shortcuts = shortcuts},
      options.transports.empty() ? std::nullopt : std::optional(options.transports.front()));
}

std::vector<replay::Outcome> play_on(drivers::ReplayBackend& backend, const ReplayPlan& plan,
                                     const ReplayRun& run, sim::ProgressCounter* progress) {
  // Jobs take whole nodes of an even layout, and consecutive ranks of an uneven one.
  const Layout& layout = backend.runtime().rank_group(0).layout;
  return run.play(backend, layout.map ? Layout{layout.ranks()} : layout, plan.policy, progress);
}

std::optional<sim::Folding> folding_of(const ReplayPlan& plan, const ReplayRun& run,
                                       const sim::Point& point) {
  if (!point.shortcuts.folding || !run.jobs.front()->traits().has_copies) return {};
  return sim::find_folding(point,
                           sim::outline_workload(point, [&](drivers::ReplayBackend& backend) {
                             play_on(backend, plan, run, nullptr);
                           }));
}

std::vector<replay::Outcome> simulate_run(const ReplayPlan& plan, std::size_t index,
                                          const sim::Point& point, sim::ProgressCounter& progress) {
  const ReplayRun& run = plan.runs[index];
  const bool is_in_worker = plan.request.workers != sim::in_process;
  std::vector<double> link_bytes;
  const auto simulate = [&](bool uses_simgrid, std::optional<sim::Folding> folding) {
    auto backend = sim::make_sim_replay(
        point,
        {plan.policy.eager_limit(), uses_simgrid,
         plan.request.counts_link_bytes && index == 0 ? &link_bytes : nullptr, std::move(folding)});
    std::vector<replay::Outcome> outcomes = play_on(*backend, plan, run, &progress);
    outcomes.front().link_bytes = std::move(link_bytes);
    // Leaked on purpose: the worker exits after this run, which is far faster than the destructors.
    if (is_in_worker) std::ignore = backend.release();
    return outcomes;
  };
  try {
    return simulate(is_in_worker, folding_of(plan, run, point));
  } catch (const sim::ShortcutFailed&) {
    progress = 0;
    return simulate(false, std::nullopt);
  }
}

}  // namespace

RunOutcomes replay_simulated(const ReplayPlan& plan) {
  if (plan.request.job.nodes.size() > 1 || plan.request.options.transports.size() > 1)
    throw InputError("a replay takes one --nodes and one --transport, not a list.");
  RunOutcomes results{plan.cluster.system().name};
  std::map<int, std::pair<std::shared_ptr<const Machine>, Layout>> machines;  // by their ranks
  std::vector<sim::Point> points;
  double messages = 0;
  double steps = 1;
  for (const ReplayRun& run : plan.runs) {
    auto& [machine, layout] = machines[run.ranks()];
    if (!machine) {
      const PlacedJob placed = place_run(plan, run);
      machine = std::make_shared<Machine>(plan.cluster, placed.shape);
      layout = placed.layout;
    }
    results.machines.push_back(machine);
    points.push_back(point_for_run(plan, run, *machine, layout));
    messages += run.rough_messages;
    steps += static_cast<double>(run.steps());
  }
  check_message_count(messages);
  if (const Job& job = points.front().job; machines.size() == 1)
    results.nodes_used = job.node_map
                             ? job.nodes
                             : std::min(job.nodes, plan.runs.front().nodes_for(job.ranks_per_node));

  constexpr Bytes memory_per_rank = Bytes{64} << 10;
  using Outcomes = std::vector<replay::Outcome>;
  sim::parallel_map<Outcomes>(
      {plan.runs.size(),
       sim::resolve_workers(plan.request.workers,
                            memory_per_rank * static_cast<Bytes>(machines.rbegin()->first)),
       [&](std::size_t index, sim::ProgressCounter& progress) {
         return simulate_run(plan, index, points[index], progress);
       },
       [&](std::size_t /*index*/, Outcomes outcomes) {
         results.outcomes.push_back(std::move(outcomes));
       },
       [&](std::uint64_t done) { plan.diagnostics.progress(static_cast<double>(done) / steps); }});
  warn_of_unread_keys(plan.cluster, plan.diagnostics);
  return results;
}

}  // namespace collsim::plan
