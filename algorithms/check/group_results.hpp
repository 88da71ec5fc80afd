// What an offloaded operation does to its members' memory.
#pragma once

#include "algorithms/check/memory.hpp"
#include "algorithms/core/collective_offload.hpp"

namespace collsim::checking {

// Marks one member's buffers as in use from the time that it posts the offload.
void claim_for_offload(SymbolicMemory& memory, const std::shared_ptr<Use>& use,
                       const detail::GroupCall& call, const VectorClock& now);
void write_group_results(SymbolicMemory& memory, const std::vector<detail::Action*>& members,
                         const detail::GroupCall& call);

}  // namespace collsim::checking
