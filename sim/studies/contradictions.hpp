#pragma once

#include "models/machine/machine.hpp"
#include "traces/logs/log.hpp"

namespace collsim::studies {

// Where a log names other hardware than the system has. Each sentence starts with the log's line.
std::vector<std::string> contradictions(const logs::Log& log, const Cluster& cluster);

}  // namespace collsim::studies
