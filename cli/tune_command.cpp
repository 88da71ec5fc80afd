#include <cmath>

#include "cli/library_flags.hpp"
#include "cli/page.hpp"
#include "cli/sim_plan.hpp"
#include "cli/system_flags.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "imports/tuned_rules_file.hpp"
#include "sim/studies/tuning.hpp"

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
  if (target == Target::collsim) return flags;
  const std::string name(target_names().at(static_cast<std::size_t>(target)));
  if (!lowercase(flags.library.value_or(name)).starts_with(name))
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
  if (points.empty()) throw InputError("every --size rounds down to 0 on so many ranks.");
  return points;
}

std::string table_for(const std::vector<Tuned>& choices, std::string_view comment) {
  SelectionTable table;
  for (std::size_t index = 0; index < choices.size(); ++index) {
    const Job& job = choices[index].usual.job;
    const std::string name = choices[index].best.variant.name();
    const bool is_first = studies::starts_scale(choices, index);
    if (is_first || name != choices[index - 1].best.variant.name())
      table.add(job.operation, job.ranks(), is_first ? 0 : job.bytes(), name);
  }
  return table.text(comment);
}

double gain_of(const Tuned& tuned) {
  return tuned.seconds > 0 ? tuned.usual_seconds / tuned.seconds : 1;
}

Record record_of(const Tuned& tuned) {
  const Job& job = tuned.usual.job;
  return {{"operation", std::string(name_of(job.operation))},
          {"nodes", tuned.usual.machine->shape().nodes},
          {"ranks", job.ranks()},
          {"bytes", job.bytes()},
          {"time_us", tuned.seconds * 1e6},
          {"default_us", tuned.usual_seconds * 1e6},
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
  const OutputFile output(given.output.value_or(""));
  std::optional<OutputFile> table;
  if (given.table) table.emplace(*given.table);
  Page page(flags.report);
  const Cluster cluster = open_cluster(with_library_settings(flags));
  const Workload workload(flags, cluster.system());
  const SimPlan plan(flags, workload, cluster);
  for (const sim::Point& point : plan.points())
    studies::require_tunable(target, point.job.operation);
  if (target == Target::openmpi && workload.library().value_or(Library{}).openmpi.by_node)
    tell("warning",
         "the default here is a node-aware component such as hcoll, which must be off for a rules "
         "file to count.");

  ProgressBar bar;
  const int jobs = parse_jobs(flags.jobs, plan.memory_per_point());
  const auto vet = [&](const std::vector<sim::Point>& points) {
    tell("note", fmt::format("this simulates {}.", counted(points.size(), "candidate")));
    if (!flags.unchecked) vet_plugins(workload.catalogue(), points, jobs);
  };
  const std::vector<Tuned> choices = studies::tune(
      {target, workload.library(), &workload.catalogue().registry, points_to_tune(plan), jobs, vet,
       [&](double fraction) { bar.show(fraction); }});

  const std::string comment = fmt::format(
      "Written by collsim tune for {}, with {} on a node.", printable(cluster.system().name),
      counted(static_cast<std::size_t>(plan.points().front().job.ranks_per_node), "rank"));
  if (target == Target::openmpi)
    output.replace_with(write_tuned_rules(studies::open_mpi_rules(choices), comment));
  if (target == Target::nccl) output.replace_with(studies::nccl_tuner_file(choices, comment));
  if (target == Target::collsim) output.replace_with(table_for(choices, comment));
  if (table) table->replace_with(table_for(choices, comment));

  RecordWriter writer(format);
  for (const Tuned& tuned : choices) writer.add(record_of(tuned));
  writer.finish();
  if (format == Format::table)
    emit(table_of(writer.records()) + "\n" + gains_in_words(choices) + "\n");
  page.add_system(cluster.system());
  page.add_table(gains_in_words(choices), writer.records());
  page.write("tune");
  return 0;
}

}  // namespace collsim::cli
