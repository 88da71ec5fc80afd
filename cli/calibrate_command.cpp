#include "cli/log_request.hpp"
#include "cli/output_file.hpp"
#include "cli/terminal.hpp"
#include "sim/studies/fitted_file.hpp"

namespace collsim::cli {

int run_calibrate(const CalibrateFlags& flags) {
  const int budget = plan::parse_count("--budget", flags.budget, 1000, 1'000'000'000);
  const std::filesystem::path path = flags.output.value_or("");
  if (path == "-") throw InputError("-o is \"-\". Name a file; its contents are printed as well.");
  const studies::LogSet set(log_request(flags), terminal());
  const OutputFile output(path, FileKind::fitted_system);

  Diagnostics diagnostics = terminal();
  int quarters = 0;
  if (!can_show_progress()) {
    diagnostics.on_progress = [&](double done) {
      if (quarters < 3 && done >= (quarters + 1) / 4.0)
        log("note", fmt::format("about {}% done.", 25 * ++quarters));
    };
  }
  const std::string yaml =
      studies::fitted_yaml(set, studies::calibrate(set, budget, diagnostics), path);
  emit(yaml);
  output.replace_with(yaml);
  return 0;
}

}  // namespace collsim::cli
