// Plays whole workloads for real. Computation is waited out, and no data is checked.
#pragma once

#include <map>
#include <memory>

#include "algorithms/drivers/replay_backend.hpp"
#include "emu/emulation.hpp"

namespace collsim::emu {

// The matches of a dry run. The real back end has no wildcards, and both ends must know the size.
struct DryRunMatches {
  struct Pairing {
    WorldRank sender{};
    std::uint64_t serial = 0;
    Bytes bytes = 0;
  };
  std::map<std::pair<WorldRank, const drivers::TraceOp*>, Pairing> pairings;  // by send or receive
  Bytes largest_buffer = 0;
};

struct EmuReplaySetup {
  const DryRunMatches* matches = nullptr;
  Bytes eager_limit = 0;
  bool is_warm_up = false;  // computations and pauses then take no time
  std::function<detail::MachineSummary(const RankGroup&)> summary{};
};

// One rank's process. All ranks make the same calls, and keep one back end at a time.
struct EmuRank {
  JobInfo job_info;
  std::function<std::unique_ptr<drivers::ReplayBackend>(EmuReplaySetup)> make_backend;
  // Gathers a string from each rank to rank 0.
  std::function<std::vector<std::string>(const std::string&)> gather;
};

// Launches as `emulate` does.
void launch_replay(const Setup& setup, const std::function<void(const EmuRank&)>& rank_main);

}  // namespace collsim::emu
