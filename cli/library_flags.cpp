#include "cli/library_flags.hpp"

#include "algorithms/formats/library_settings.hpp"
#include "cli/values.hpp"
#include "models/machine/library_params.hpp"

namespace collsim::cli {
namespace {

Library::Name library_named(std::string_view flag) {
  return parse_choice<Library::Name>("--library", flag.substr(0, flag.find(':')), library_names(),
                                     "a library");
}

}  // namespace

SystemFlags with_library_settings(const JobFlags& flags) {
  SystemFlags system = static_cast<const SystemFlags&>(flags);
  if (!flags.library) return system;
  const std::string_view name =
      library_names().at(static_cast<std::size_t>(library_named(*flags.library)));
  const std::size_t colon = flags.library->find(':');
  if (colon == std::string::npos) return system;

  const std::string group = fmt::format("library.{}.", name);
  Names settings;
  for (const AnyParam& key : param::of_libraries) {
    if (key_of(key).starts_with(group)) settings.push_back(key_of(key).substr(group.size()));
  }
  for (const std::string_view assignment :
       split(std::string_view(*flags.library).substr(colon + 1), ',')) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos)
      throw InputError("--library has {}; write settings as name=value. {} has {}.",
                       in_quotes(assignment), name, join(settings));
    const std::string key = group + std::string(settings[parse_choice<std::size_t>(
                                        "--library: the setting", assignment.substr(0, equals),
                                        settings, fmt::format("one of {}'s", name))]);
    const std::string value(trim(assignment.substr(equals + 1)));
    System().set(key, {value, "--library"});  // so that a bad one is blamed on this flag
    system.overrides.push_back(fmt::format("{}={}", key, value));
  }
  return system;
}

std::optional<Library> library_for(const JobFlags& flags, const System& system) {
  if (!flags.library) return std::nullopt;
  return library_of(library_named(*flags.library), system);
}

}  // namespace collsim::cli
