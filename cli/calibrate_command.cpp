#include <set>

#include "cli/algorithm_flags.hpp"
#include "cli/log_flags.hpp"
#include "cli/output_file.hpp"
#include "cli/sim_plan.hpp"
#include "cli/system_flags.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "models/fabric/params.hpp"
#include "models/system/presets.hpp"
#include "sim/studies/fitted_file.hpp"

namespace collsim::cli {
namespace {

namespace fs = std::filesystem;

// As the file at `output` must name it.
std::string seen_from(const fs::path& output, const std::string& path) {
  return (fs::path(".") / fs::relative(fs::absolute(path), fs::absolute(output).parent_path()))
      .string();
}

studies::Provenance provenance_of(const std::vector<logs::Log>& logs, const System& system,
                                  const fs::path& output) {
  const bool is_preset = std::ranges::count(presets(), system.name, &Preset::name) > 0;
  studies::Provenance provenance{
      is_preset ? system.name : seen_from(output, system.name),
      fmt::format("{}, fitted", system.description.empty() ? system.name : system.description)};
  for (const AnyParam& param : all_params()) {
    const System::Entry* entry = system.find(key_of(param));
    if (entry == nullptr || entry->source != System::command_line) continue;
    const bool is_path =
        std::holds_alternative<const Param<FileName>*>(param) && fs::exists(entry->text);
    provenance.given.emplace_back(key_of(param),
                                  is_path ? seen_from(output, entry->text) : entry->text);
  }
  // So that `sim` goes on to choose as the logs' NCCL did.
  std::set<std::string_view> versions;
  for (const logs::Log& log : logs) versions.insert(studies::nccl_version_like(log.nccl_version));
  versions.erase("");
  if (versions.size() == 1 && system.find(param::nccl_version.key) == nullptr)
    provenance.given.emplace_back(param::nccl_version.key, *versions.begin());
  provenance.logs = logs.size();
  return provenance;
}

// A fit follows a sick cluster as readily as a sound one.
void warn_of_slow_cables(const studies::Calibration& calibration) {
  for (const studies::Calibration::Value& value : calibration.values) {
    if (value.key != param::link_bandwidth.key ||
        parse(param::link_bandwidth, value.text) >= parse(param::link_bandwidth, value.base) * 0.7)
      continue;
    log("warning",
        fmt::format("the cables fit {}, not {}. If the base system is right, the network "
                    "is sick, and other fitted values may have taken part of the blame.",
                    value.text, value.base));
  }
}

}  // namespace

int run_calibrate(const CalibrateFlags& flags) {
  constexpr Bytes memory_per_trial = Bytes{512} << 20;
  const int budget = parse_count("--budget", flags.budget, 1000, 1'000'000'000);
  const int jobs = parse_jobs(flags.jobs, memory_per_trial);
  const Cluster cluster = open_cluster(flags);
  const fs::path path = flags.output.value_or("");
  if (path == "-") throw InputError("-o is \"-\". Name a file; its contents are printed as well.");
  const OutputFile output(path, FileKind::fitted_system);
  const Catalogue catalogue(flags);
  const std::vector<logs::Log> logs = open_logs(flags, cluster);
  const std::vector<studies::Sample> samples = studies::samples_of(logs);
  if (!flags.unchecked && !flags.plugins.empty())
    vet_plugins(catalogue, studies::LogPoints(cluster, catalogue.registry, samples, {}).points(),
                jobs);

  log("note", "fitting takes some minutes on two cores. A lower --budget is quicker.");
  ProgressBar bar;
  int quarters = 0;
  const auto on_progress = [&](double part) {
    bar.show(part);
    if (!ProgressBar::can_show() && quarters < 3 && part >= (quarters + 1) / 4.0)
      log("note", fmt::format("about {}% done.", 25 * ++quarters));
  };
  const studies::Calibration calibration = studies::calibrate(
      {cluster, catalogue.registry, samples, static_cast<double>(budget), jobs, on_progress});
  studies::Provenance provenance = provenance_of(logs, cluster.system(), path);
  provenance.points = samples.size();
  const std::string yaml = studies::fitted_yaml(calibration, provenance);
  emit(yaml);
  output.replace_with(yaml);
  if (calibration.after.points < 5 * calibration.values.size()) {
    log("warning", fmt::format("{} rest on only {}. Add logs, or raise --budget.",
                               counted(calibration.values.size(), "fitted value"),
                               counted(calibration.after.points, "point")));
  }
  warn_of_slow_cables(calibration);
  if (calibration.after.median > 0.2) {
    log("warning",
        fmt::format("the fit is poor: its median error is {:.0f}%. Check the base system and the "
                    "logs' layouts; `collsim compare` shows where it misses.",
                    100 * calibration.after.median));
  }
  return 0;
}

}  // namespace collsim::cli
