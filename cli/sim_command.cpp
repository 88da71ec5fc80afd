#include <deque>

#include "algorithms/core/operations.hpp"
#include "algorithms/core/selection.hpp"
#include "cli/sim_report.hpp"
#include "cli/system_flags.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "sim/summary.hpp"

namespace collsim::cli {
namespace {

enum class Placement : std::uint8_t { block, cyclic, random };

constexpr std::size_t most_points = 100'000;
constexpr double many_messages = 1e9;
constexpr double most_messages = 1e12;

Memory memory_for(const SimFlags& flags, const Cluster& cluster, int ranks_on_node) {
  const Memory usual = cluster.gpus() > 0 ? Memory::gpu : Memory::host;
  const Memory memory =
      flags.memory ? parse_choice<Memory>("--memory", *flags.memory, memory_names(), "a memory")
                   : usual;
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

// All of a point that no system decides.
sim::Point point_from(const SimFlags& flags) {
  sim::Point point;
  Job& job = point.job;
  job.operation = parse_choice<Operation>("the operation", flags.operation, operation_names(),
                                          "one that collsim has");
  job.datatype = parse_datatype(flags.datatype);
  job.op = parse_choice<Op>("--op", flags.op, op_names(), "a reduction");
  job.root = parse_count("--root", flags.root, 0, most_ranks_in_job - 1);
  job.in_place = flags.in_place;
  if (job.in_place && !traits_of(job.operation).has_in_place) {
    throw InputError("--in-place does not apply to {}.", name_of(job.operation));
  }
  point.timing = parse_choice<sim::Timing>("--timing", flags.timing, timing_names(), "a timing");
  point.solver =
      parse_choice<sim::Solver>("--sharing", flags.sharing, {"fast", "simgrid"}, "a sharing model");
  reading("--transport",
          [&] { return parse_name(flags.transport, {"rc"}, "a transport that collsim models"); });
  return point;
}

// Every point of the request, chosen and vetted before any of them runs.
class Plan {
 public:
  Plan(const SimFlags& flags, sim::Point point, const Cluster& cluster) : wanted_(flags.algorithm) {
    register_builtin_algorithms(registry_);
    const auto placement = parse_choice<Placement>("--placement", flags.placement,
                                                   {"block", "cyclic", "random"}, "a placement");
    const auto seed = reading("--seed", [&] { return parse_integer(flags.seed, 0, INT64_MAX); });
    sizes_ = parse_sizes("--size", flags.size);
    if (point.job.operation == Operation::barrier) sizes_ = {0};
    point.cyclic = placement == Placement::cyclic;
    point.job.ranks_per_node = ranks_per_node(flags, cluster);
    point.job.memory = memory_for(flags, cluster, point.job.ranks_per_node);

    Machine::Shape shape{.ranks_per_node = point.job.ranks_per_node};
    if (placement == Placement::random) shape.shuffle_seed = static_cast<std::uint64_t>(seed);
    const std::vector<int> node_counts =
        flags.nodes ? parse_counts("--nodes", *flags.nodes, most_ranks_in_job, Steps::doubling)
                    : std::vector{cluster.default_nodes()};
    if (node_counts.size() * sizes_.size() > most_points) {
      throw InputError("--nodes and --size make more than the limit of {} points.", most_points);
    }
    for (const int nodes : node_counts) {
      point.job.nodes = shape.nodes = nodes;
      vet_scale(point.job);
      point.machine = &machines_.emplace_back(cluster, shape);
      add_sizes(point);
    }
  }

  [[nodiscard]] const std::vector<sim::Point>& points() const { return points_; }
  // By the cost formulas.
  [[nodiscard]] double messages() const { return messages_; }
  [[nodiscard]] Bytes memory_per_point() const { return memory_per_point_; }

 private:
  static void vet_scale(const Job& job) {
    if (job.nodes > most_ranks_in_job / job.ranks_per_node) {
      throw InputError("{} nodes of {} ranks are past the limit of {} ranks.", job.nodes,
                       job.ranks_per_node, most_ranks_in_job);
    }
    if (job.ranks() == 1 && traits_of(job.operation).transfers > 1) {
      tell("warning",
           fmt::format("{} has only one rank, which talks to itself.", name_of(job.operation)));
    }
    if (job.root >= job.ranks()) {
      throw InputError("--root is {}, but the job's ranks run from 0 to {}.", job.root,
                       job.ranks() - 1);
    }
  }

  void add_sizes(sim::Point point) {
    const detail::MachineSummary summary =
        sim::summarize(*point.machine, point.job.memory, point.cyclic);
    memory_per_point_ = std::max(memory_per_point_, sim::memory_needed(point));
    for (const Bytes size : sizes_) {
      point.job.count = count_for(point.job, size);
      for (const Variant& variant : select(registry_, wanted_, point.job, summary)) {
        point.variant = variant;
        points_.push_back(point);
        messages_ +=
            estimate(variant, point.job, summary).value_or(Cost{}).messages * point.calls();
        if (messages_ > most_messages) {
          throw InputError("with {} on {} ranks, the request passes the limit of {:.0e} messages.",
                           variant.title(), point.job.ranks(), most_messages);
        }
      }
    }
  }

  Registry registry_;
  std::string wanted_;
  std::vector<Bytes> sizes_;
  std::deque<Machine> machines_;
  std::vector<sim::Point> points_;
  double messages_ = 0;
  Bytes memory_per_point_ = 0;
};

}  // namespace

int run_sim(const SimFlags& flags) {
  const Format format = parse_format(flags.format);
  const sim::Point common = point_from(flags);
  const Cluster cluster = open_cluster(flags);
  const Plan plan(flags, common, cluster);
  const int jobs = parse_jobs(flags.jobs, plan.memory_per_point());
  if (plan.messages() > many_messages) {
    tell("note",
         fmt::format("this simulates {:.2g} messages, at a few million a second on each core.",
                     plan.messages()));
  }

  SimReport report(format, plan.points());
  ProgressBar bar;
  sim::predict(
      plan.points(), jobs,
      [&](std::size_t index, const sim::Prediction& prediction) {
        report.add(plan.points()[index], prediction);
      },
      [&](std::uint64_t messages) {
        bar.show(static_cast<double>(messages) / std::max(plan.messages(), 1.0));
      });
  report.finish();
  return 0;
}

}  // namespace collsim::cli
