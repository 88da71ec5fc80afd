#pragma once

#include "cli/commands.hpp"
#include "models/machine/cluster.hpp"

namespace collsim::cli {

// Reads the system and its files, and prints their warnings.
Cluster open_cluster(const SystemFlags& flags);
// Once all has run: each key of --set that nothing read.
void warn_of_unread_keys(const Cluster& cluster);

}  // namespace collsim::cli
