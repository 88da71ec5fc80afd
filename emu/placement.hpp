#pragma once

#include "algorithms/core/layout.hpp"
#include "emu/exchange.hpp"
#include "emu/launch/locality.hpp"

namespace collsim::emu {

// Where the job's ranks run. Construction is collective, and binds the caller to a core.
struct Placement {
  Placement(const Bootstrap& bootstrap, Exchange& exchange);

  // Collective. Gives each of `ranks` a device, and returns the caller's.
  std::size_t choose_device(Exchange& exchange, const std::vector<int>& ranks,
                            const std::string& distances, Prefer prefer) const;

  int rank;
  Locality locality;
  Strings node_names;  // by rank
  Layout layout;
  // The ranks that share the caller's cores, memory and GPUs. They may count as several nodes.
  std::vector<int> on_machine;
  std::vector<int> on_node;
  CpuBinding binding;
};

}  // namespace collsim::emu
