#pragma once

#include "cli/commands.hpp"
#include "models/machine/cluster.hpp"

namespace collsim::cli {

// Reads the system and its files, and prints their warnings.
Cluster open_cluster(const SystemFlags& flags);

}  // namespace collsim::cli
