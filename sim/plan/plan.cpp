#include "sim/plan/plan.hpp"

#include "models/base/errors.hpp"
#include "models/fabric/params.hpp"
#include "models/machine/disturbance_params.hpp"
#include "sim/plan/job_placement.hpp"
#include "sim/plan/system_setup.hpp"
#include "sim/point/summary.hpp"
#include "sim/run/parallel_map.hpp"
#include "sim/run/untimed_runs.hpp"

namespace collsim::plan {
namespace {

constexpr std::size_t max_points = 100'000;

constexpr double max_messages = 1e12;

constexpr std::size_t max_small_points = 64;
constexpr int max_small_ranks = 256;
constexpr double max_small_messages = 20'000;
// Without an estimate the messages must be counted, which takes long if there are many chunks.
constexpr std::size_t max_small_uncounted_bytes = 16 << 20;

void require_small(const Plan& plan, bool is_small) {
  if (plan.must_be_small && !is_small) throw NotSmall();
}

sim::RunOptions run_options_for(const Plan& plan, const SimOptions& options, Memory memory) {
  const Overlap overlap = plan.matrix->overlap(memory);
  if (overlap.progress == ProgressMode::adapter &&
      !sim::offloads_of(*plan.cluster).test(static_cast<std::size_t>(Offload::core_direct)))
    throw InputError("--progress adapter needs CORE-Direct, and nic.core_direct.enabled is false.");
  if (options.stride_block != 0 && memory == Memory::gpu)
    throw InputError("--strided needs --memory host.");
  return {plan.matrix->timing(),
          options.method.solver,
          options.is_cold,
          options.stride_block,
          overlap,
          options.method.shortcuts};
}

// Counts the messages of algorithms that have no cost formula. This runs the algorithms, so they
// must have passed the symbolic check.
void count_unknown_messages(Plan& plan) {
  std::vector<std::size_t> unknown;
  for (std::size_t index = 0; index < plan.points.size(); ++index) {
    if (!has_estimate(plan.points[index].variant)) unknown.push_back(index);
  }
  const auto work = [&](std::size_t at, sim::ProgressCounter& /*progress*/) {
    const sim::Point& point = plan.points[unknown[at]];
    return sim::count_messages(point) * point.calls();
  };
  sim::parallel_map<double>(
      {unknown.size(), plan.workers, work, [&](std::size_t at, double messages) {
         plan.total_messages += plan.messages[unknown[at]] = messages;
       }});
}

void warn_of_options(const Plan& plan, const SimOptions& options, const Diagnostics& diagnostics) {
  const auto needs = [&](Offload engine) {
    return std::ranges::any_of(plan.points, [&](const sim::Point& point) {
      return point.variant.involves(
          [&](const Algorithm& algorithm) { return algorithm.needs == engine; });
    });
  };
  const sim::Point& first = plan.points.front();
  const bool on_gpu = first.job.memory == Memory::gpu && !first.library_traits.is_mpi;
  const auto uses_fabric = [&](const std::shared_ptr<const Machine>& machine) {
    return std::ranges::any_of(machine->nodes(), [&](NodeId node) {
      return machine->locality({machine->nodes().front(), 0, on_gpu}, {node, 0, on_gpu}) ==
             PeerLocality::other_node;
    });
  };
  if (!options.transports.empty() && std::ranges::none_of(plan.machines, uses_fabric) &&
      !needs(Offload::core_direct) && first.overlap.progress != ProgressMode::adapter)
    diagnostics.warn("--transport has no effect, as the job fits in one node or NVLink domain.");
  if (options.is_cold && first.timing == Timing::queued)
    diagnostics.warn(fmt::format(
        "only the first of the {} queued calls is cold; the time is their mean.", first.calls()));
  if ((needs(Offload::sharp) || needs(Offload::multicast)) &&
      (options.is_cold || plan.cluster->system().get(param::jitter) > Time{}))
    diagnostics.warn(
        "SHARP and multicast are charged no set-up, registration or jitter, which flatters them.");
}

}  // namespace

void check_message_count(double messages) {
  if (messages > max_messages)
    throw InputError("the request passes the limit of {:.0e} messages.", max_messages);
}

int workers_for(const std::vector<sim::Point>& points, int workers) {
  Bytes memory = 1;
  for (const sim::Point& point : points) memory = std::max(memory, sim::memory_needed(point));
  return sim::resolve_workers(workers, memory);
}

void add_points(Plan& plan, const JobRequest& request, const SimOptions& options,
                const Diagnostics& diagnostics) {
  std::vector<std::optional<Transport>> transports(options.transports.begin(),
                                                   options.transports.end());
  if (transports.empty()) transports.emplace_back();
  const std::vector<PlacedJob> jobs = place_jobs(request, *plan.cluster);
  if (jobs.size() * plan.matrix->size() * transports.size() > max_points)
    throw InputError("--nodes, --size and --transport make more than the limit of {} points.",
                     max_points);
  const Memory memory = memory_for(request, *plan.cluster, jobs.front().shape.ranks_per_node);
  const sim::RunOptions run_options = run_options_for(plan, options, memory);
  const Selector selector = plan.matrix->selector();
  require_small(plan, jobs.size() * plan.matrix->size() * transports.size() <= max_small_points &&
                          std::ranges::all_of(jobs, [](const PlacedJob& job) {
                            return job.layout.ranks() <= max_small_ranks;
                          }));

  for (const auto& [shape, layout] : jobs) {
    const Machine& machine =
        *plan.machines.emplace_back(std::make_shared<Machine>(*plan.cluster, shape));
    if (plan.machines.size() == 1) plan.matrix->warn_of_operations(layout.ranks(), diagnostics);
    sim::require_valid_rank_faults(plan.cluster->system(), layout.ranks());
    detail::MachineSummary summary = sim::summarize(machine, memory, layout.cyclic);
    if (!options.allows_offloads) summary.offloads.reset();
    for (const auto& [selection, rivals] :
         plan.matrix->items(layout, memory, summary, diagnostics)) {
      const double messages =
          estimate(selection.variant, selection.job, summary).value_or(Cost{}).messages *
          run_options.calls();
      for (const std::optional<Transport> transport : transports) {
        plan.points.push_back(
            selector.point_for(selection, machine, layout.cyclic, run_options, transport));
        plan.total_messages += plan.messages.emplace_back(messages);
      }
      plan.rivals.push_back(rivals * transports.size());
      plan.rivals.resize(plan.points.size());
      require_small(plan, plan.total_messages <= max_small_messages &&
                              (has_estimate(selection.variant) ||
                               selection.job.bytes() <= max_small_uncounted_bytes));
      if (plan.total_messages > max_messages) {
        throw InputError("with {} on {} ranks, the request passes the limit of {:.0e} messages.",
                         selection.variant.title(), layout.ranks(), max_messages);
      }
    }
  }
}

Plan make_plan(const CollectiveRequest& request, const Diagnostics& diagnostics) {
  const std::shared_ptr<const Cluster> cluster = open_cluster(request.system, diagnostics);
  Plan plan{cluster, std::make_shared<JobMatrix>(request.calls, request.algorithms,
                                                 library_for(request.system, cluster->system()))};
  plan.must_be_small = request.must_be_small;
  add_points(plan, request.job, request.options, diagnostics);
  warn_of_options(plan, request.options, diagnostics);

  plan.workers = workers_for(plan.points, request.workers);
  plan.matrix->catalogue().verify(plan.points, plan.workers);
  count_unknown_messages(plan);
  require_small(plan, plan.total_messages <= max_small_messages);
  return plan;
}

void run(Plan& plan, const sim::OnPrediction& on_prediction, const Diagnostics& diagnostics) {
  check_message_count(plan.total_messages);

  Time longest{};
  double points_done = 0;
  sim::predict(
      plan.points, plan.workers,
      [&](std::size_t index, const sim::Prediction& prediction) {
        longest = std::max(longest, prediction.end);
        ++points_done;
        plan.points[index].choose(prediction.choice);
        on_prediction(index, prediction);
      },
      [&](std::uint64_t sent) {
        // Where shortcuts apply, a point costs about the same however many messages it has.
        const bool is_exact = !plan.points.front().shortcuts.steady_state;
        diagnostics.progress(
            std::max(static_cast<double>(sent) / std::max(plan.total_messages, 1.0),
                     is_exact ? 0 : points_done / static_cast<double>(plan.points.size())));
      });

  warn_of_unread_keys(*plan.cluster, diagnostics);
  const std::vector<CableFault>& faults = plan.machines.back()->later_faults();
  if (!faults.empty() && faults.back().time >= longest) {
    diagnostics.warn(
        fmt::format("the fault at {:g} us has no effect, as the longest run ends at {:g} us.",
                    to_seconds(faults.back().time) * 1e6, to_seconds(longest) * 1e6));
  }
}

}  // namespace collsim::plan
