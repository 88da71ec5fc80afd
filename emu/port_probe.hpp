#pragma once

#include "emu/placement.hpp"

namespace collsim::emu {

// Collective. Sends a message on each port from every rank to one on the next node, as libfabric
// retries an unreachable address for ever. Returns for each port a sentence that names two adapters
// that do not reach each other, or "" if there are none. A port that fails is fit only for closing.
Strings probe_ports(const std::vector<Port*>& ports, const Placement& placement, Exchange& exchange,
                    ProgressEngine& progress);

}  // namespace collsim::emu
