#include "reports/commands.hpp"
#include "reports/output_file.hpp"
#include "sim/plan/goal_export.hpp"

namespace collsim::reports {

void run_export(plan::CollectiveRequest request, const OptionalPath& file, Output& output) {
  if (request.system.name.empty()) request.system.name = "ideal";
  request.options.allows_offloads = false;
  const plan::Plan planned = plan::make_plan(request, output.diagnostics());
  if (const auto goal = output_file_if(file, FileKind::goal)) {
    goal->replace_with(plan::export_goal(planned));
  } else {
    output.write(plan::export_goal(planned));
  }
}

}  // namespace collsim::reports
