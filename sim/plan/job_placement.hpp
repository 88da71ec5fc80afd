#pragma once

#include "algorithms/core/layout.hpp"
#include "sim/plan/request.hpp"

namespace collsim::plan {

// A job's nodes, and how its algorithms see its ranks on them.
struct PlacedJob {
  JobShape shape;
  Layout layout;
};

// A job for each of the request's node counts.
std::vector<PlacedJob> place_jobs(const JobRequest& request, const Cluster& cluster);
// Throws an InputError if the job's buffers are on GPUs, and a node has too few for its ranks.
Memory memory_for(const JobRequest& request, const Cluster& cluster, int ranks_on_node);

}  // namespace collsim::plan
