#include "cli/library_flags.hpp"

#include "cli/values.hpp"
#include "imports/tuned_rules_file.hpp"
#include "models/machine/library_params.hpp"

namespace collsim::cli {
namespace {

Library::Name library_named(std::string_view flag) {
  return parse_choice<Library::Name>("--library", flag.substr(0, flag.find(':')), library_names(),
                                     "a library");
}

// The choices are in the order of the enumeration.
template <class Enum>
Enum choice_in(const System& system, const Param<Choice>& key) {
  return static_cast<Enum>(parse_name(system.get(key), split(key.choices, ','), "a choice"));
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
  Library library{.name = library_named(*flags.library)};
  library.nccl = {choice_in<Library::Nccl::Version>(system, param::nccl_version),
                  choice_in<Library::Nccl::Generation>(system, param::nccl_generation),
                  system.get(param::nccl_cpu) == "amd",
                  std::nullopt,
                  system.get(param::nccl_channels),
                  system.get(param::nccl_collnet)};
  if (const int protocol = choice_in<int>(system, param::nccl_protocol); protocol > 0)
    library.nccl.protocol = static_cast<Protocol>(protocol - 1);
  library.openmpi.is_4_0 = system.get(param::openmpi_version) == "4.0";
  library.openmpi.forced = {0, system.get(param::openmpi_fanout),
                            system.get(param::openmpi_segment),
                            system.get(param::openmpi_requests)};
  if (const FileName rules = system.get(param::openmpi_rules);
      !rules.empty() && library.name == Library::Name::openmpi)
    library.openmpi.rules = read_tuned_rules(rules);
  library.mpich_by_node = system.get(param::mpich_by_node);
  library.mvapich = {system.get(param::mvapich_multicast_from),
                     system.get(param::mvapich_multicast_limit),
                     system.get(param::mvapich_sharp_limit)};
  return library;
}

}  // namespace collsim::cli
