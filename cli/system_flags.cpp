#include "cli/system_flags.hpp"

#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "models/system/presets.hpp"
#include "models/system/system_file.hpp"

namespace collsim::cli {

namespace {

// Giving a list in several flags looks as if it would add them up.
void warn_of_repeated_lists(const std::vector<std::string>& overrides) {
  std::map<std::string_view, int> seen;
  for (const std::string& assignment : overrides) {
    const std::string_view key = split(assignment, '=').front();
    const AnyParam* param = find_param(key);
    if (param != nullptr && std::holds_alternative<const Param<List>*>(*param) && ++seen[key] == 2)
      log("warning",
          fmt::format(
              "only the last --set {} counts. Give all its items in one, with commas between.",
              key));
  }
}

}  // namespace

Cluster open_cluster(const SystemFlags& flags) {
  if (!flags.system) {
    Names names;
    for (const Preset& preset : presets()) names.push_back(preset.name);
    throw InputError("--system is required.\n  Give a YAML file, or one of {}.", join(names));
  }
  System system = load_system(*flags.system, flags.overrides);
  if (!flags.overrides.empty()) system.track_reads();
  Cluster cluster(std::move(system));
  warn_of_repeated_lists(flags.overrides);
  for (const std::string& warning : cluster.warnings()) log("warning", warning);
  return cluster;
}

void warn_of_unread_keys(const Cluster& cluster) {
  Warnings warnings = cluster.warnings();
  cluster.system().name_unread(warnings);
  for (std::size_t index = cluster.warnings().size(); index < warnings.size(); ++index)
    log("warning", warnings[index]);
}

}  // namespace collsim::cli
