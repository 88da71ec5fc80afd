#include <cmath>
#include "reports/commands.hpp"
#include "reports/page.hpp"
#include "reports/table.hpp"
#include "sim/plan/request_text.hpp"
#include "sim/studies/tuning_files.hpp"

namespace collsim::reports {
namespace {

using studies::Target;
using studies::Tuned;

FileKind tuning_file_kind(Target target) {
  if (target == Target::openmpi) return FileKind::open_mpi_rules;
  return target == Target::nccl ? FileKind::nccl_tuner_config : FileKind::selection_table;
}

double gain_of(const Tuned& tuned) {
  return tuned.seconds > 0 ? tuned.default_seconds / tuned.seconds : 1;
}

Record record_of(const Tuned& tuned) {
  const Job& job = tuned.default_point.job;
  return {{"operation", std::string(name_of(job.operation))},
          {"nodes", tuned.default_point.machine->shape().nodes},
          {"ranks", job.ranks()},
          {"bytes", job.bytes()},
          {"time_us", tuned.seconds * 1e6},
          {"default_us", tuned.default_seconds * 1e6},
          {"gain", gain_of(tuned)},
          {"algorithm", tuned.best.variant.name()},
          {"default", tuned.default_point.variant.name()}};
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

Target parse_target(std::string_view text) {
  return plan::parse_choice<Target>("--emit", text, studies::target_names(),
                                    "a kind of tuning file");
}

void run_tune(const studies::TuneRequest& request, const TuneFiles& files, Output& output) {
  const studies::TuningPlan tuning = studies::plan_tuning(request, output.diagnostics());
  const auto file = output_file_if(files.tuning, tuning_file_kind(request.target));
  const auto table = output_file_if(files.table, FileKind::selection_table);
  Page page(files.report);

  const std::vector<Tuned> choices = studies::tune(tuning, output.diagnostics());
  if (file) file->replace_with(studies::tuning_file(request.target, tuning, choices));
  if (table) table->replace_with(studies::tuning_file(Target::collsim, tuning, choices));
  for (const Tuned& tuned : choices) output.add_row(record_of(tuned));
  output.finish_rows();
  output.write(table_of(output.rows()) + "\n" + gains_in_words(choices) + "\n");
  page.add_system(tuning.source.cluster->system());
  page.add_table("Choices", output.rows());
  page.set_summary(gains_in_words(choices));
  page.write("tune", output);
}

}  // namespace collsim::reports
