#include <deque>

#include "cli/job_flags.hpp"
#include "cli/system_flags.hpp"
#include "cli/terminal.hpp"
#include "cli/time_report.hpp"
#include "cli/values.hpp"
#include "sim/simulation.hpp"
#include "sim/summary.hpp"

namespace collsim::cli {
namespace {

enum class Placement : std::uint8_t { block, cyclic, random };

constexpr std::size_t most_points = 100'000;
constexpr double many_messages = 1e9;
constexpr double most_messages = 1e12;

Memory memory_for(const SimFlags& flags, const Cluster& cluster, int ranks_on_node) {
  const Memory memory = parse_memory(flags.memory, cluster.gpus() > 0 ? Memory::gpu : Memory::host);
  if (memory == Memory::gpu && ranks_on_node > cluster.gpus()) {
    throw InputError(
        "GPU buffers need a GPU for each rank, but a node of {} has {} for {}.\n  Use {}--memory "
        "host.",
        printable(cluster.system().name), counted(static_cast<std::size_t>(cluster.gpus()), "GPU"),
        counted(static_cast<std::size_t>(ranks_on_node), "rank"),
        cluster.gpus() > 0 ? "a lower --ranks-per-node, or " : "");
  }
  return memory;
}

// Every point of the request, chosen and vetted before any of them runs.
class Plan {
 public:
  Plan(const SimFlags& flags, const Workload& workload, const Cluster& cluster) {
    register_builtin_algorithms(registry_);
    reading("--transport",
            [&] { return parse_name(flags.transport, {"rc"}, "a transport that collsim models"); });
    const auto placement = parse_choice<Placement>("--placement", flags.placement,
                                                   {"block", "cyclic", "random"}, "a placement");
    const auto seed = reading("--seed", [&] { return parse_integer(flags.seed, 0, INT64_MAX); });
    Machine::Shape shape{.ranks_per_node = ranks_per_node(flags, cluster)};
    if (placement == Placement::random) shape.shuffle_seed = static_cast<std::uint64_t>(seed);
    sim::Point point;
    point.cyclic = placement == Placement::cyclic;
    point.timing = workload.timing();
    point.solver = parse_choice<sim::Solver>("--sharing", flags.sharing, {"fast", "simgrid"},
                                             "a sharing model");
    point.job.memory = memory_for(flags, cluster, shape.ranks_per_node);

    const std::vector<int> node_counts =
        flags.nodes ? parse_counts("--nodes", *flags.nodes, most_ranks_in_job, Steps::doubling)
                    : std::vector{cluster.default_nodes()};
    if (node_counts.size() * workload.sizes() > most_points) {
      throw InputError("--nodes and --size make more than the limit of {} points.", most_points);
    }
    for (const int nodes : node_counts) {
      if (nodes > most_ranks_in_job / shape.ranks_per_node) {
        throw InputError("{} nodes of {} ranks are past the limit of {} ranks.", nodes,
                         shape.ranks_per_node, most_ranks_in_job);
      }
      shape.nodes = nodes;
      point.machine = &machines_.emplace_back(cluster, shape);
      add(workload, point);
    }
  }

  [[nodiscard]] const std::vector<sim::Point>& points() const { return points_; }
  // By the cost formulas.
  [[nodiscard]] double messages() const { return messages_; }
  [[nodiscard]] Bytes memory_per_point() const { return memory_per_point_; }

 private:
  void add(const Workload& workload, sim::Point point) {
    const Layout layout{point.machine->shape().nodes, point.machine->shape().ranks_per_node};
    const detail::MachineSummary summary =
        sim::summarize(*point.machine, point.job.memory, point.cyclic);
    workload.warn_if_pointless(layout.ranks());
    for (const auto& [variant, job] :
         workload.items(registry_, layout, point.job.memory, summary)) {
      point.variant = variant;
      point.job = job;
      points_.push_back(point);
      memory_per_point_ = std::max(memory_per_point_, sim::memory_needed(point));
      messages_ += estimate(variant, job, summary).value_or(Cost{}).messages * point.calls();
      if (messages_ > most_messages) {
        throw InputError("with {} on {} ranks, the request passes the limit of {:.0e} messages.",
                         variant.title(), job.ranks(), most_messages);
      }
    }
  }

  Registry registry_;
  std::deque<Machine> machines_;
  std::vector<sim::Point> points_;
  double messages_ = 0;
  Bytes memory_per_point_ = 0;
};

TimeReport::Row row_for(const sim::Point& point, const sim::Prediction& prediction) {
  const std::string& system = point.machine->cluster().system().name;
  std::string placement = point.cyclic ? " placed cyclically" : "";
  if (point.machine->shape().shuffle_seed) placement = " placed at random";
  return {point.variant,
          point.job,
          point.job.nodes,
          system,
          placement,
          prediction.seconds,
          prediction.messages,
          prediction.payload_bytes,
          {{"system", system}, {"transport", "rc"}}};
}

}  // namespace

int run_sim(const SimFlags& flags) {
  const Format format = parse_format(flags.format);
  const Workload workload(flags);
  const Cluster cluster = open_cluster(flags);
  const Plan plan(flags, workload, cluster);
  const int jobs = parse_jobs(flags.jobs, plan.memory_per_point());
  if (plan.messages() > many_messages) {
    tell("note",
         fmt::format("this simulates {:.2g} messages, at a few million a second on each core.",
                     plan.messages()));
  }

  TimeReport report(format, workload.timing(), "Predicted");
  for (const sim::Point& point : plan.points()) report.make_room_for(point.variant);
  ProgressBar bar;
  sim::predict(
      plan.points(), jobs,
      [&](std::size_t index, const sim::Prediction& prediction) {
        report.add(row_for(plan.points()[index], prediction));
      },
      [&](std::uint64_t messages) {
        bar.show(static_cast<double>(messages) / std::max(plan.messages(), 1.0));
      });
  report.finish();
  return 0;
}

}  // namespace collsim::cli
