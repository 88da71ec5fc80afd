#include "imports/library_settings.hpp"

#include "imports/tuned_rules_file.hpp"
#include "models/machine/library_params.hpp"

namespace collsim {
namespace {

// The choices are in the order of the enumeration.
template <class Enum>
Enum choice_in(const System& system, const Param<Choice>& key) {
  return static_cast<Enum>(parse_name(system.get(key), split(key.choices, ','), "a choice"));
}

}  // namespace

Library library_of(Library::Name name, const System& system) {
  Library library{.name = name};
  library.nccl = {choice_in<Library::Nccl::Version>(system, param::nccl_version),
                  choice_in<Library::Nccl::Generation>(system, param::nccl_generation),
                  system.get(param::nccl_cpu) == "amd",
                  std::nullopt,
                  system.get(param::nccl_channels),
                  system.get(param::nccl_collnet)};
  if (const int protocol = choice_in<int>(system, param::nccl_protocol); protocol > 0)
    library.nccl.protocol = static_cast<Protocol>(protocol - 1);
  library.openmpi.is_4_0 = system.get(param::openmpi_version) == "4.0";
  library.openmpi.by_node = system.get(param::openmpi_by_node);
  library.openmpi.forced = {0, system.get(param::openmpi_fanout),
                            system.get(param::openmpi_segment),
                            system.get(param::openmpi_requests)};
  if (const FileName rules = system.get(param::openmpi_rules);
      !rules.empty() && library.name == Library::Name::openmpi)
    library.openmpi.rules = read_tuned_rules(rules);
  library.two_level_block = system.get(param::two_level_block);
  library.mpich_by_node = system.get(param::mpich_by_node);
  library.mvapich = {system.get(param::mvapich_multicast_from),
                     system.get(param::mvapich_multicast_limit),
                     system.get(param::mvapich_sharp_limit)};
  return library;
}

}  // namespace collsim
