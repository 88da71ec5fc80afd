#pragma once

#include "algorithms/core/layout.hpp"
#include "cli/commands.hpp"
#include "collsim/buffer.hpp"
#include "models/machine/placement.hpp"

namespace collsim::cli {

// A job's nodes, and how its algorithms see its ranks on them.
struct PlacedJob {
  JobShape shape;
  Layout layout;
};

bool is_placed_by_list(const PlacementFlags& flags);
// One for each count of --nodes.
std::vector<PlacedJob> place_jobs(const SystemFlags& flags, const PlacementFlags& placement,
                                  const Cluster& cluster);
// Throws an InputError if there are too few GPUs for it.
Memory memory_for(const PlacementFlags& flags, const Cluster& cluster, int ranks_on_node);

}  // namespace collsim::cli
