#pragma once

#include "models/machine/machine.hpp"
#include "traces/logs/log.hpp"

namespace collsim::studies {

// A warning for each place where a log names other hardware than the system has. Each starts with
// the log's name and line.
std::vector<std::string> contradictions(const logs::Log& log, const Cluster& cluster);

}  // namespace collsim::studies
