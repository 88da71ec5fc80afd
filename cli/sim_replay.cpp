// A replay on a simulated machine, with a process for each run.
#include "cli/page.hpp"
#include "cli/placement_flags.hpp"
#include "cli/replay_runs.hpp"
#include "cli/sim_plan.hpp"
#include "cli/system_flags.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "models/machine/disturbance_params.hpp"

#include "sim/point/summary.hpp"
#include "sim/run/sim_replay.hpp"
#include "sim/run/worker_pool.hpp"

namespace collsim::cli {
namespace {

int ranks_per_node_for(const ReplayFlags& flags, const Cluster& cluster, const Run& run) {
  if (flags.ranks_per_node)
    return parse_count("--ranks-per-node", *flags.ranks_per_node, 1, max_ranks_per_node);
  const int nodes = flags.nodes ? parse_count("--nodes", *flags.nodes, 1, max_ranks_in_job)
                                : run.nodes_for(cluster.default_ranks_per_node());
  if (std::cmp_less(nodes, run.jobs.size()))
    throw InputError("--nodes is {}, but each of the {} jobs needs nodes of its own.", nodes,
                     run.jobs.size());
  int ranks = std::min((run.ranks() + nodes - 1) / nodes, max_ranks_per_node);
  while (ranks < max_ranks_per_node && run.nodes_for(ranks) > nodes) ++ranks;
  // No launcher would split a tensor-parallel group that a node has room for.
  int together = 1;
  for (const replay::Workload* job : run.jobs)
    together = std::max(together, job->traits().ranks_together);
  const int whole_groups = (ranks + together - 1) / together * together;
  return whole_groups <= cluster.gpus() && !flags.nodes ? whole_groups : ranks;
}

// Jobs take whole nodes of an even layout, and consecutive ranks of a list that is uneven.
Layout in_equal_parts(const Layout& layout) { return layout.map ? Layout{layout.ranks()} : layout; }

PlacedJob place(const ReplayFlags& flags, const Cluster& cluster, const Run& run) {
  SystemFlags shape = static_cast<const SystemFlags&>(flags);
  if (flags.nodes) parse_count("--nodes", *flags.nodes, 1, max_ranks_in_job);
  if (!is_placed_by_list(flags)) {
    const int ranks_per_node = ranks_per_node_for(flags, cluster, run);
    shape.ranks_per_node = std::to_string(ranks_per_node);
    shape.nodes = flags.nodes.value_or(std::to_string(run.nodes_for(ranks_per_node)));
  }
  PlacedJob placed = place_jobs(shape, flags, cluster).front();
  const Layout& layout = placed.layout;
  memory_for(flags, cluster, placed.shape.ranks_per_node);
  if (layout.map && run.ranks() > layout.ranks()) {
    throw InputError("the workload has {} ranks, but {} lists only {}.", run.ranks(),
                     printable(flags.placement), layout.ranks());
  }
  if (layout.map) return placed;
  if (run.nodes_for(layout.ranks_per_node) > layout.nodes) {
    throw InputError("the workload's {} ranks need {} nodes of {}, but it is given {}.",
                     run.ranks(), run.nodes_for(layout.ranks_per_node),
                     counted(static_cast<std::size_t>(layout.ranks_per_node), "rank"),
                     layout.nodes);
  }
  if (const int used = run.nodes_for(layout.ranks_per_node); flags.nodes && used < layout.nodes) {
    log("warning", fmt::format("at {} a node, the {} ranks use only {} of the {} nodes.",
                               layout.ranks_per_node, run.ranks(), used, layout.nodes));
  }
  if (const int last = run.ranks() % layout.ranks_per_node;
      cluster.rails() > 1 && run.jobs.size() == 1 && layout.nodes > 1 && last > 0 &&
      2 * last < layout.ranks_per_node) {
    log("warning",
        fmt::format(
            "one node has {} where the others have {}, and a collective over all nodes "
            "uses only as many adapters on each. A host list in --placement can balance them.",
            counted(static_cast<std::size_t>(last), "rank"), layout.ranks_per_node));
  }
  if (flags.nodes && !flags.ranks_per_node && layout.nodes > 1 &&
      layout.ranks_per_node < cluster.gpus()) {
    log("warning",
        fmt::format("to fill the {} nodes, each has {} for its {} GPUs, so groups that "
                    "could share NVLink may not. Give the ranks per node to pack them.",
                    layout.nodes, counted(static_cast<std::size_t>(layout.ranks_per_node), "rank"),
                    cluster.gpus()));
  }
  return placed;
}

sim::Point point_for(const ReplayFlags& flags, const ReplayPolicy& policy, const Run& run,
                     const Machine& machine, const Layout& layout) {
  const System& system = machine.cluster().system();
  // So that a bad one is refused before anything runs.
  read_rank_speeds(system, layout.ranks());
  read_rank_delays(system, layout.ranks());
  const Transport transport =
      flags.transport ? parse_choice<Transport>("--transport", *flags.transport, transport_names(),
                                                "a transport")
                      : sim::default_transport(system, policy.library(), layout.ranks());
  return {.machine = &machine,
          .variant = {},
          .job = placed_on(
              {.memory = policy.memory(), .offloads = sim::offloads_of(machine.cluster())}, layout),
          .cyclic = layout.cyclic,
          .solver = parse_solver(flags.sharing),
          .transport = transport_for(system, transport, layout.ranks()),
          .is_cold = flags.cold,
          .overlap = {.computes = std::ranges::any_of(
                          run.jobs,
                          [&](const replay::Workload* job) { return policy.needs_calls(*job); })},
          .library_traits = policy.default_traits()};
}

}  // namespace

Results play_simulated(const ReplayFlags& flags, const Cluster& cluster, const ReplayPolicy& policy,
                       const std::vector<Run>& runs) {
  std::map<int, std::pair<Machine, Layout>> machines;  // by their ranks
  std::vector<sim::Point> points;
  double messages = 0;
  double steps = 1;
  for (const Run& run : runs) {
    if (!machines.contains(run.ranks())) {
      const auto [shape, layout] = place(flags, cluster, run);
      machines.try_emplace(run.ranks(), std::piecewise_construct, std::tie(cluster, shape),
                           std::tie(layout));
    }
    const auto& [machine, layout] = machines.at(run.ranks());
    points.push_back(point_for(flags, policy, run, machine, layout));
    messages += run.rough_messages;
    steps += static_cast<double>(run.steps());
  }

  tell_if_long(messages);

  const JobShape& shape = points.front().machine->shape();
  Results results{cluster.system().name, policy.memory_in_words()};
  if (machines.size() == 1) {
    const Job& job = points.front().job;
    const int used = job.node_map
                         ? shape.nodes
                         : std::min(shape.nodes, runs.front().nodes_for(job.ranks_per_node));
    results.detail.insert(
        0, fmt::format("{} of {}{}, ", counted(static_cast<std::size_t>(used), "node"),
                       used * shape.ranks_per_node == runs.front().ranks() ? "" : "up to ",
                       counted(static_cast<std::size_t>(shape.ranks_per_node), "rank")));
  }
  const auto work = [&](std::size_t index, sim::Progress& progress) {
    // The process ends with this run, which frees it all far sooner than destructors would.
    static std::vector<double> link_bytes;
    static drivers::ReplayBackend* const backend =
        sim::make_sim_replay(points[index], policy.eager_limit(),
                             flags.report && index == 0 ? &link_bytes : nullptr)
            .release();
    std::vector<replay::Outcome> outcomes = runs[index].play(
        *backend, in_equal_parts(backend->runtime().rank_group(0).layout), policy, &progress);
    outcomes.front().link_bytes = link_bytes;
    return replay::pack(outcomes);
  };
  ProgressBar bar;
  const auto on_result = [&](std::size_t /*index*/, const std::string& bytes) {
    results.outcomes.push_back(replay::unpack(bytes));
  };
  const auto on_progress = [&](std::uint64_t done) { bar.show(static_cast<double>(done) / steps); };
  constexpr Bytes per_rank = Bytes{64} << 10;
  const int jobs = parse_jobs(flags.jobs, per_rank * static_cast<Bytes>(machines.rbegin()->first));
  sim::run_in_workers({runs.size(), jobs, work, on_result, on_progress});
  const std::vector<replay::Outcome>& first = results.outcomes.front();
  for (const sim::Point& point : points)
    results.parts.push_back(point.machine->bill_of_materials());
  if (flags.report) {
    results.topology =
        picture_topology(*points.front().machine, first.front().link_bytes,
                         std::ranges::max(first, {}, &replay::Outcome::finish).finish());
  }
  warn_of_unread_keys(cluster);
  return results;
}

}  // namespace collsim::cli
