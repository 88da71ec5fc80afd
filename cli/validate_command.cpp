#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "models/base/errors.hpp"
#include "sim/plan/emulation_suite.hpp"
#include "sim/plan/system_setup.hpp"

namespace collsim::cli {

int run_validate(const ValidateFlags& flags) {
  const std::filesystem::path folder = flags.folder;
  for (const std::string_view name :
       {plan::cluster_files::measurements, plan::cluster_files::base}) {
    if (std::error_code error; !std::filesystem::exists(folder / name, error))
      throw InputError("{} has no {}.\n  Name a folder that `collsim measure` wrote.",
                       in_quotes(flags.folder), name);
  }
  CalibrateFlags calibrate = flags;
  calibrate.system = folder / plan::cluster_files::base;
  calibrate.overrides = plan::known_overrides(plan::system_for({*calibrate.system}));
  calibrate.logs = {folder / plan::cluster_files::measurements};
  calibrate.output = folder / plan::cluster_files::fitted;
  run_calibrate(calibrate);
  emit("\n");

  CompareFlags compare;
  compare.system = calibrate.output;
  compare.logs = calibrate.logs;
  compare.jobs = flags.jobs;
  compare.report = folder / plan::cluster_files::report;
  compare.follows_fit = true;
  run_compare(compare);
  log("note",
      fmt::format("wrote {} and {}.", in_quotes(*calibrate.output), in_quotes(*compare.report)));
  return 0;
}

}  // namespace collsim::cli
