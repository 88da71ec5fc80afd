#include "reports/commands.hpp"
#include "reports/output_file.hpp"
#include "sim/plan/request_text.hpp"
#include "sim/studies/fitted_file.hpp"

namespace collsim::reports {

int parse_budget(const std::optional<std::string>& text) {
  return text ? plan::parse_count("--budget", *text, 1000, 1'000'000'000) : 1'200'000;
}

void run_calibrate(const studies::LogRequest& request, int budget, const OptionalPath& file,
                   Output& output) {
  if (file == "-") throw InputError("-o is \"-\". Name a file; its contents are printed as well.");
  const studies::LogSet set(request, output.diagnostics());
  const auto fitted = output_file_if(file, FileKind::fitted_system);

  const studies::Calibration calibration = studies::calibrate(set, budget, output.diagnostics());
  const std::string yaml = studies::fitted_yaml(set, calibration, file.value_or("fitted.yaml"));
  output.write(yaml);
  for (const studies::Calibration::Value& value : calibration.values)
    output.add_row({{"key", std::string(value.key)},
                    {"value", value.text},
                    {"base", value.base},
                    {"at_bound", value.is_at_bound}});
  output.finish_rows();
  if (fitted) fitted->replace_with(yaml);
}

}  // namespace collsim::reports
