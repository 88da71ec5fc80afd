#include "algorithms/check/check.hpp"
#include "cli/job_flags.hpp"
#include "cli/library_flags.hpp"
#include "cli/output_file.hpp"
#include "cli/placement_flags.hpp"
#include "cli/system_flags.hpp"
#include "cli/terminal.hpp"
#include "sim/point/summary.hpp"
#include "traces/formats/goal_export.hpp"
#include "traces/replay/recording.hpp"

namespace collsim::cli {

int run_export(const ExportFlags& flags) {
  SystemFlags system = with_library_settings(flags);
  if (!system.system) system.system = "ideal";
  const Cluster cluster = open_cluster(system);
  const JobMatrix workload(flags, cluster.system());
  std::optional<OutputFile> output;
  if (flags.output) output.emplace(*flags.output, FileKind::goal);

  const std::vector<PlacedJob> placed = place_jobs(flags, flags, cluster);
  const Machine machine(cluster, placed.front().shape);
  const Layout layout = sim::layout_on(machine, placed.front().layout);
  const Memory memory = memory_for(flags, cluster, machine.shape().ranks_per_node);
  detail::MachineSummary summary = sim::summarize(machine, memory, layout.cyclic);
  summary.offloads.reset();
  const std::vector<JobMatrix::Item> items = workload.items(layout, memory, summary);
  if (placed.size() * items.size() != 1)
    throw InputError(
        "a GOAL file holds one call, so give one operation, algorithm, --size and --nodes.");

  const auto& [variant, job, rivals] = items.front();
  constexpr double max_messages = 2e7;
  if (const double messages = estimate(variant, job, summary).value_or(Cost{}).messages;
      messages > max_messages) {
    throw InputError("{} sends {:.2g} messages, past the limit of {:.0e} for a GOAL file.",
                     variant.title(), messages, max_messages);
  }
  if (!flags.unchecked && workload.catalogue().is_foreign(variant))
    checking::verify(variant, job, layout);
  const std::string goal = replay::write_goal(replay::record_call(variant, job, layout, summary));
  if (output) {
    output->replace_with(goal);
  } else {
    emit(goal);
  }
  return 0;
}

}  // namespace collsim::cli
