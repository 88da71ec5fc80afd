#include "cli/system_flags.hpp"

#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "models/system/presets.hpp"
#include "models/system/system_file.hpp"

namespace collsim::cli {

Cluster open_cluster(const SystemFlags& flags) {
  if (!flags.system) {
    Names names;
    for (const Preset& preset : presets()) names.push_back(preset.name);
    throw InputError("--system is required.\n  Give a YAML file, or one of {}.", join(names));
  }
  Cluster cluster(load_system(*flags.system, flags.overrides));
  for (const std::string& warning : cluster.warnings()) tell("warning", warning);
  return cluster;
}

}  // namespace collsim::cli
