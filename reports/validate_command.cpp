#include "models/base/errors.hpp"
#include "reports/commands.hpp"
#include "sim/plan/emulation_suite.hpp"
#include "sim/plan/system_setup.hpp"

namespace collsim::reports {

void run_validate(const std::filesystem::path& folder, int budget, int workers, Output& of_fit,
                  Output& of_comparison) {
  for (const std::string_view name :
       {plan::cluster_files::measurements, plan::cluster_files::base}) {
    if (std::error_code error; !std::filesystem::exists(folder / name, error))
      throw InputError("{} has no {}.\n  Name a folder that `collsim measure` wrote.",
                       in_quotes(folder.string()), name);
  }
  const std::string base = folder / plan::cluster_files::base;
  const std::string fitted = folder / plan::cluster_files::fitted;
  const std::string report = folder / plan::cluster_files::report;
  studies::LogRequest request{.system = {base, plan::known_overrides(plan::system_for({base}))},
                              .logs = {logs::source_of(folder / plan::cluster_files::measurements)},
                              .workers = workers};
  run_calibrate(request, budget, fitted, of_fit);
  of_fit.write("\n");

  for (const std::string& warning : of_fit.warnings()) of_comparison.keep_warning(warning);
  request.system = {fitted};
  run_compare(request, {.report = report, .fit = of_fit.rows()}, of_comparison);
  of_comparison.diagnostics().note(
      fmt::format("wrote {} and {}.", in_quotes(fitted), in_quotes(report)));
}

}  // namespace collsim::reports
