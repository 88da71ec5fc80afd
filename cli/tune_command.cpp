#include <cmath>
#include <deque>
#include <set>

#include "algorithms/formats/tuned_rules_file.hpp"
#include "cli/library_flags.hpp"
#include "cli/page.hpp"
#include "cli/placement_flags.hpp"
#include "cli/sim_plan.hpp"
#include "cli/system_flags.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "models/base/names.hpp"
#include "sim/studies/tuning_files.hpp"

namespace collsim::cli {
namespace {

using studies::Target;
using studies::Tuned;

const Names& target_names() {
  static const Names names{"openmpi", "nccl", "collsim"};
  return names;
}

SimFlags with_defaults(const TuneFlags& given, Target target) {
  SimFlags flags = static_cast<const SimFlags&>(given);
  if (flags.operation.empty())
    flags.operation = target == Target::nccl ? "allreduce,bcast,allgather,reduce_scatter"
                                             : "allreduce,bcast,allgather,alltoall";
  if (flags.transport && split(*flags.transport, ',').size() > 1)
    throw InputError("a tuning file is for one --transport.");
  if (parse_solver(flags.sharing) == sim::Solver::simgrid)
    throw InputError("tune takes --sharing batched or fast.");
  if (given.commutative && target != Target::openmpi)
    throw InputError("--commutative needs --emit openmpi.");
  if (target == Target::collsim) return flags;
  const std::string name(target_names().at(static_cast<std::size_t>(target)));
  if (flags.library && !find_name(split(*flags.library, ':').front(), {name}))
    throw InputError("--emit is {}, so --library cannot be {}.", name,
                     in_quotes(flags.library.value_or("")));
  flags.library = flags.library.value_or(name);
  return flags;
}

// In the order of a file. Small sizes round down to nothing, or to one another.
std::vector<sim::Point> points_to_tune(const SimPlan& plan) {
  std::vector<sim::Point> points = plan.points();
  const auto key = [](const sim::Point& point) {
    return std::tuple(point.job.operation, point.job.ranks(), point.job.bytes());
  };
  std::erase_if(points, [](const sim::Point& point) {
    return point.job.count == 0 && point.job.operation != Operation::barrier;
  });
  std::ranges::stable_sort(points, {}, key);
  points.erase(std::ranges::unique(points, {}, key).begin(), points.end());
  return points;
}

// Open MPI's rules know a communicator only by its size. Where the user has not said how many ranks
// share a node, these are the same jobs on fewer nodes.
std::deque<SimPlan> denser_layouts(SimFlags flags, const JobMatrix& workload,
                                   const Cluster& cluster, const SimPlan& plan) {
  constexpr int max_cores = 128;
  std::deque<SimPlan> plans;
  if (flags.ranks_per_node || is_placed_by_list(flags)) return plans;
  std::set<int> rank_counts;
  for (const sim::Point& point : plan.points()) rank_counts.insert(point.job.ranks());
  // The tuned layout has given the warnings.
  Notebook silence;  // NOLINT(misc-const-correctness): `log` writes to it
  for (const int ranks : rank_counts) {
    for (int each = cluster.default_ranks_per_node() + 1; each <= max_cores; ++each) {
      if (ranks % each != 0) continue;
      flags.nodes = std::to_string(ranks / each);
      flags.ranks_per_node = std::to_string(each);
      try {
        plans.emplace_back(flags, workload, cluster);
      } catch (const InputError&) {
        continue;  // the system cannot run that layout, as when a node has too few GPUs
      }
    }
  }
  return plans;
}

FileKind tuning_file_kind(Target target) {
  if (target == Target::openmpi) return FileKind::open_mpi_rules;
  return target == Target::nccl ? FileKind::nccl_tuner_config : FileKind::selection_table;
}

std::string tuning_file(const studies::TuningRequest& request, const std::vector<Tuned>& choices,
                        const std::string& comment) {
  if (request.target == Target::nccl) return studies::nccl_tuner_file(request, choices, comment);
  if (request.target == Target::collsim) return studies::selection_table(choices).text(comment);
  // In Open MPI 5, han outranks tuned, and so its rules.
  constexpr std::string_view usage =
      "mpirun --mca coll ^han --mca coll_tuned_use_dynamic_rules 1 --mca "
      "coll_tuned_dynamic_rules_filename FILE";
  return write_tuned_rules(studies::open_mpi_rules(choices),
                           fmt::format("{}\n# Use it with: {}", comment, usage));
}

double gain_of(const Tuned& tuned) {
  return tuned.seconds > 0 ? tuned.default_seconds / tuned.seconds : 1;
}

Record record_of(const Tuned& tuned) {
  const Job& job = tuned.usual.job;
  return {{"operation", std::string(name_of(job.operation))},
          {"nodes", tuned.usual.machine->shape().nodes},
          {"ranks", job.ranks()},
          {"bytes", job.bytes()},
          {"time_us", tuned.seconds * 1e6},
          {"default_us", tuned.default_seconds * 1e6},
          {"gain", gain_of(tuned)},
          {"algorithm", tuned.best.variant.name()},
          {"default", tuned.usual.variant.name()}};
}

std::string gains_in_words(const std::vector<Tuned>& choices) {
  double logarithms = 0;
  for (const Tuned& tuned : choices) logarithms += std::log(gain_of(tuned));
  return fmt::format(
      "Predicted gain over the default: {:.2f} times in the geometric mean, and at most {:.2f}.",
      std::exp(logarithms / static_cast<double>(choices.size())),
      gain_of(std::ranges::max(choices, {}, gain_of)));
}

}  // namespace

int run_tune(const TuneFlags& given) {
  const Format format = parse_format(given.format);
  const auto target =
      parse_choice<Target>("--emit", given.target, target_names(), "a kind of tuning file");
  const SimFlags flags = with_defaults(given, target);
  const Cluster cluster = open_cluster(with_library_settings(flags));
  const JobMatrix workload(flags, cluster.system());
  const SimPlan plan(flags, workload, cluster);
  for (const sim::Point& point : plan.points())
    studies::require_tunable(target, workload.library(), point.job);
  const OutputFile output(given.output.value_or(""), tuning_file_kind(target));
  std::optional<OutputFile> table;
  if (given.table) table.emplace(*given.table, FileKind::selection_table);
  Page page(flags.report);

  ProgressBar bar;
  const int jobs = parse_jobs(flags.jobs, plan.memory_per_point());
  const auto vet = [&](const std::vector<sim::Point>& points) {
    log("note", fmt::format("this simulates {}.", counted(points.size(), "candidate")));
    if (!flags.unchecked) vet_plugins(workload.catalogue(), points, jobs);
  };
  studies::TuningRequest request{target,
                                 workload.library(),
                                 &workload.catalogue().registry,
                                 points_to_tune(plan),
                                 jobs,
                                 vet,
                                 [&](double fraction) { bar.show(fraction); }};
  if (request.points.empty()) throw InputError("every --size rounds down to 0 on so many ranks.");
  request.assumes_commutative = given.commutative;
  const std::deque<SimPlan> denser = target == Target::openmpi
                                         ? denser_layouts(flags, workload, cluster, plan)
                                         : std::deque<SimPlan>();
  for (const SimPlan& each : denser)
    std::ranges::copy(points_to_tune(each), std::back_inserter(request.other_layouts));
  const std::vector<Tuned> choices = studies::tune(request);

  const std::string comment = fmt::format(
      "Written by collsim tune for {}, with {} on a node.", printable(cluster.system().name),
      counted(static_cast<std::size_t>(plan.points().front().job.ranks_per_node), "rank"));
  output.replace_with(tuning_file(request, choices, comment));
  if (table) table->replace_with(studies::selection_table(choices).text(comment));

  RecordWriter writer(format);
  for (const Tuned& tuned : choices) writer.add(record_of(tuned));
  writer.finish();
  if (format == Format::table)
    emit(table_of(writer.records()) + "\n" + gains_in_words(choices) + "\n");
  page.add_system(cluster.system());
  page.add_table(gains_in_words(choices), writer.records());
  page.write("tune");
  warn_of_unread_keys(cluster);
  return 0;
}

}  // namespace collsim::cli
