#include "algorithms/formats/library_settings.hpp"

#include "algorithms/formats/tuned_rules_file.hpp"
#include "models/machine/library_params.hpp"

namespace collsim {
namespace {

// The key's choices must be in the order of the enumeration.
template <class Enum>
Enum choice_in(const System& system, const Param<Choice>& key) {
  return static_cast<Enum>(parse_name(system.get(key), split(key.choices, ','), "a choice"));
}

NcclList list_in(const System& system, const Param<List>& key, const Names& names) {
  const List items = system.get(key);
  return reading(system.cite(key.key),
                 [&] { return NcclList(join({items.begin(), items.end()}, ","), names); });
}

NcclSettings nccl_of(const System& system) {
  NcclSettings nccl{.keys = system.deferred_reads()};
  nccl.keys.collect([&] {
    nccl.minor_version = nccl_minor_version(system.get(param::nccl_version));
    nccl.generation = choice_in<NcclSettings::Generation>(system, param::nccl_generation);
    nccl.has_amd_cpu = system.get(param::nccl_cpu) == "amd";
    nccl.network_latency_us = 1e6 * to_seconds(system.get(param::nccl_network_latency));
    nccl.algorithms = list_in(system, param::nccl_algorithms, nccl_algorithm_names());
    nccl.protocols = list_in(system, param::nccl_protocols, protocol_names());
    nccl.channels = {system.get(param::nccl_min_channels), system.get(param::nccl_channels)};
    nccl.ctas = {system.get(param::nccl_min_ctas), system.get(param::nccl_max_ctas)};
    nccl.buffer_size = system.get(param::nccl_buffer_size);
    nccl.network_chunk = system.get(param::nccl_network_chunk);
    nccl.nvls_tree_chunk = system.get(param::nccl_nvls_tree_chunk);
    nccl.buffers = choice_in<NcclSettings::Buffers>(system, param::nccl_buffers);
    nccl.collnet = system.get(param::nccl_collnet);
    if (const int protocol = choice_in<int>(system, param::nccl_protocol); protocol > 0)
      nccl.protocol = static_cast<Protocol>(protocol - 1);
  });
  return nccl;
}

Library::OpenMpi open_mpi_of(const System& system) {
  Library::OpenMpi openmpi{.is_4_0 = system.get(param::openmpi_version) == "4.0",
                           .by_node = system.get(param::openmpi_by_node),
                           .forced_keys = system.deferred_reads()};
  openmpi.forced = openmpi.forced_keys.collect([&] {
    return TunedChoice{0, system.get(param::openmpi_fanout), system.get(param::openmpi_segment),
                       system.get(param::openmpi_requests)};
  });
  if (const FileName rules = system.get(param::openmpi_rules); !rules.empty())
    openmpi.rules = read_tuned_rules(rules);
  return openmpi;
}

}  // namespace

int nccl_minor_version(std::string_view version) {
  return static_cast<int>(parse_integer(version.substr(version.find('.') + 1), 0, 99));
}

Library library_of(Library::Name name, const System& system) {
  using enum Library::Name;
  Library library{.name = name};
  if (name == nccl) library.nccl = nccl_of(system);
  if (name == openmpi) library.openmpi = open_mpi_of(system);
  if (name == mpich) library.mpich_by_node = system.get(param::mpich_by_node);
  if (name == mvapich) {
    library.mvapich = {system.get(param::mvapich_multicast_from),
                       system.get(param::mvapich_multicast_limit),
                       system.get(param::mvapich_sharp_limit)};
  }
  if (name == mvapich || library.openmpi.by_node)
    library.two_level_block = system.get(param::two_level_block);
  return library;
}

}  // namespace collsim
