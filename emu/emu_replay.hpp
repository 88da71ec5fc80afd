// Plays whole workloads for real. Computation is waited out, and no data is checked.
#pragma once

#include <map>
#include <memory>

#include "algorithms/drivers/replay_backend.hpp"
#include "emu/emulation.hpp"

namespace collsim::emu {

// What a dry run has found. The back end matches no wildcards, and both ends must know the size.
struct DryRunMatches {
  struct Pairing {
    WorldRank sender{};
    std::uint64_t serial = 0;
    Bytes bytes = 0;
  };
  std::map<std::pair<WorldRank, const drivers::TraceOp*>, Pairing>
      pairings;  // of sends and receives
  Bytes largest_buffer = 0;
};

struct LiveSetup {
  const DryRunMatches* matches = nullptr;
  Bytes eager_limit = 0;
  bool is_warm_up = false;  // so computations and pauses take no time
  std::function<detail::MachineSummary(const RankGroup&)> summary{};
};

// One rank's process. All ranks make the same calls, and keep one stage at a time.
struct LiveRank {
  JobInfo site;
  std::function<std::unique_ptr<drivers::ReplayBackend>(LiveSetup)> make_backend;
  // What each rank has passed in; only rank 0 gets it.
  std::function<std::vector<std::string>(const std::string&)> gather;
};

// Launches as `emulate` does.
void run_live(const Setup& setup, const std::function<void(const LiveRank&)>& rank_main);

}  // namespace collsim::emu
