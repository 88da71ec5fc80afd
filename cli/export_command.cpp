#include "cli/output_file.hpp"
#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "sim/plan/goal_export.hpp"

namespace collsim::cli {

int run_export(const ExportFlags& flags) {
  plan::CollectiveRequest request = collective_request(flags);
  if (!flags.system) request.system.name = "ideal";
  request.options.allows_offloads = false;
  const plan::Plan planned = plan::make_plan(request, terminal());
  if (flags.output) {
    const OutputFile output(*flags.output, FileKind::goal);
    output.replace_with(plan::export_goal(planned));
  } else {
    emit(plan::export_goal(planned));
  }
  return 0;
}

}  // namespace collsim::cli
