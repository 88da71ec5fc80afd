#pragma once

#include "cli/commands.hpp"
#include "models/machine/machine.hpp"
#include "traces/logs/log.hpp"

namespace collsim::cli {

// Reads them all, and tells their warnings.
std::vector<logs::Log> open_logs(const LogFlags& flags, const Cluster& cluster);

}  // namespace collsim::cli
