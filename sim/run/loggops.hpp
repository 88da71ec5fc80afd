// The LogGOPS model, which replays a workload by the rules in docs/replay.md.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "algorithms/drivers/replay_backend.hpp"

namespace collsim::sim {

// The defaults are LogGOPSim's.
struct LogGops {
  Time latency{2'500'000};       // L
  Time overhead{1'500'000};      // o
  Time gap{1'000'000};           // g
  double gap_per_byte = 6000;    // G, in picoseconds
  double overhead_per_byte = 0;  // O
  Bytes eager_limit = 65535;     // S
};

// Such as "L=2500,o=1.5us,G=0.08". Bare numbers are nanoseconds, and bytes for S.
LogGops parse_loggops(std::string_view text);

struct LogGopsSetup {
  LogGops model{};
  Layout layout{};
  bool has_streams = false;  // some operation is on a stream other than 0
  std::function<void(const drivers::PostedOp& send, const drivers::PostedOp& receive)> on_pair{};
  std::function<void(const drivers::Selection&)> on_selection{};
};

std::unique_ptr<drivers::ReplayBackend> make_loggops_replay(LogGopsSetup setup);

}  // namespace collsim::sim
