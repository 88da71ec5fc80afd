// Which nodes a job gets, and where its ranks sit on them.
#pragma once

#include <vector>

#include "models/machine/cluster.hpp"

namespace collsim {

constexpr int max_ranks_per_node = 4096;

struct JobShape {
  int nodes = 1;
  int ranks_per_node = 1;  // with a host list, the maximum
  bool is_shuffled = false;
  std::uint64_t seed = 1;
  std::vector<NodeId> hosts{};  // of each rank, if a list gives them

  [[nodiscard]] int ranks() const {
    return hosts.empty() ? nodes * ranks_per_node : static_cast<int>(hosts.size());
  }
};

// A file with a host for each rank: names or Slurm ranges, each with an optional count.
JobShape read_host_list(const std::string& path, const Cluster& cluster);

// The job's nodes in their order, then `others` more for other jobs.
std::vector<NodeId> choose_nodes(const JobShape& shape, int others);
void shuffle(std::vector<NodeId>& nodes, std::uint64_t seed);

struct RankBinding {
  std::size_t socket = 0;
  std::size_t gpu = 0;  // if the node has enough for its ranks
  int rail = 0;
};
std::vector<RankBinding> bind_ranks(const Cluster& cluster, int ranks_per_node);

}  // namespace collsim
