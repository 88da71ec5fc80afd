#pragma once

#include "sim/host/page_faults.hpp"
#include "sim/host/thread_blocks.hpp"

namespace collsim::sim {

// The state of the nodes that a job runs on.
struct Hosts {
  Hosts(const RankMap& rank_map, const EventQueue& queue)
      : processors(rank_map, queue),
        thread_blocks(rank_map, queue, processors),
        page_faults(rank_map.system()) {}

  Processors processors;
  ThreadBlocks thread_blocks;
  PageFaults page_faults;
};

}  // namespace collsim::sim
