#include <cmath>
#include "cli/page.hpp"
#include "cli/requests.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "sim/studies/tuning_files.hpp"

namespace collsim::cli {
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

int run_tune(const TuneFlags& flags) {
  const Format format = parse_format(flags.format);
  const auto target = plan::parse_choice<Target>("--emit", flags.target, studies::target_names(),
                                                 "a kind of tuning file");
  const studies::TuningPlan tuning =
      studies::plan_tuning({target, collective_request(flags), flags.commutative}, terminal());
  const OutputFile output(flags.output.value_or(""), tuning_file_kind(target));
  std::optional<OutputFile> table;
  if (flags.table) table.emplace(*flags.table, FileKind::selection_table);
  Page page(flags.report);

  const std::vector<Tuned> choices = studies::tune(tuning, terminal());
  output.replace_with(studies::tuning_file(target, tuning, choices));
  if (table) table->replace_with(studies::tuning_file(Target::collsim, tuning, choices));
  RecordWriter writer(format);
  for (const Tuned& tuned : choices) writer.add(record_of(tuned));
  writer.finish();
  if (format == Format::table)
    emit(table_of(writer.records()) + "\n" + gains_in_words(choices) + "\n");
  page.add_system(tuning.source.cluster->system());
  page.add_table(gains_in_words(choices), writer.records());
  page.write("tune");

  return 0;
}

}  // namespace collsim::cli
