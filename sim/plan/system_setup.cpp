#include "sim/plan/system_setup.hpp"

#include <map>

#include "algorithms/formats/library_settings.hpp"
#include "models/base/errors.hpp"
#include "models/system/presets.hpp"
#include "models/system/system_file.hpp"

namespace collsim::plan {
namespace {

std::vector<std::string> overrides_of(const SystemRequest& request) {
  std::vector<std::string> overrides = request.overrides;
  for (const Variable& variable : request.environment)
    std::ranges::copy(variable.overrides, std::back_inserter(overrides));
  if (request.library) std::ranges::copy(request.library->overrides, std::back_inserter(overrides));
  return overrides;
}

// A user who sets one list twice probably expects the two to be joined.
void warn_of_repeated_lists(const std::vector<std::string>& overrides,
                            const Diagnostics& diagnostics) {
  std::map<std::string_view, int> seen;
  for (const std::string& assignment : overrides) {
    const std::string_view key = split(assignment, '=').front();
    const AnyParam* param = find_param(key);
    if (param != nullptr && std::holds_alternative<const Param<List>*>(*param) && ++seen[key] == 2)
      diagnostics.warn(fmt::format(
          "only the last --set {} counts. Give all its items in one, with commas between.", key));
  }
}

}  // namespace

System system_for(const SystemRequest& request) {
  if (!request.name.empty()) return load_system(request.name, overrides_of(request));
  Names names;
  for (const Preset& preset : presets()) names.push_back(preset.name);
  throw InputError("--system is required.\n  Give a YAML file, or one of {}.", join(names));
}

std::shared_ptr<const Cluster> open_cluster(const SystemRequest& request,
                                            const Diagnostics& diagnostics) {
  System system = system_for(request);
  if (!overrides_of(request).empty()) system.track_reads();
  auto cluster = std::make_shared<const Cluster>(std::move(system));
  warn_of_repeated_lists(request.overrides, diagnostics);
  for (const Variable& variable : request.environment) {
    if (!variable.warning.empty()) diagnostics.warn(variable.warning);
  }
  for (const std::string& warning : cluster->warnings()) diagnostics.warn(warning);
  return cluster;
}

std::optional<Library> library_for(const SystemRequest& request, const System& system) {
  for (const Variable& variable : request.environment) {
    if (!request.library || request.library->name != variable.library)
      throw InputError("--env {} needs --library {}.", variable.name,
                       library_names().at(static_cast<std::size_t>(variable.library)));
  }
  if (!request.library) return std::nullopt;
  return library_of(request.library->name, system);
}

void warn_of_unread_keys(const Cluster& cluster, const Diagnostics& diagnostics) {
  Warnings warnings = cluster.warnings();
  cluster.system().warn_unread(warnings);
  for (std::size_t index = cluster.warnings().size(); index < warnings.size(); ++index)
    diagnostics.warn(warnings[index]);
}

}  // namespace collsim::plan
