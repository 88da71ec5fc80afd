#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/core/operations.hpp"
#include "emu/memory/gpu_device.hpp"

namespace collsim::emu {

// The options of a whole launch.
struct Setup {
  static constexpr int max_local_ranks = 256;
  static constexpr int max_repeats = 10'000;

  // For a local launch only. With ranks_per_node = 0, all ranks are on one node.
  int ranks = 0;
  int ranks_per_node = 0;
  // Node n of a local launch enters the network namespace of this name followed by n.
  std::string namespace_prefix{};

  std::string provider{};
  std::vector<std::string> interfaces{};  // one for each rail; empty for the default
  int stripes = 1;                        // rails that share one rendezvous of a host job
  std::optional<std::size_t> eager_limit{};

  // Unset for a job in host memory.
  std::function<std::unique_ptr<GpuDevice>()> open_device{};
  bool always_stage = false;
  std::size_t staging_chunk = std::size_t{512} << 10U;

  Timing timing = Timing::slowest;
  Overlap overlap{};
  bool traces_actions = false;  // trace one extra call, after the timed calls
  int warmups = 2;
  std::optional<int> repeats{};  // if unset, as many as fill a fixed time
  // How long a rank may go without a heartbeat, or wait with nothing arriving.
  std::chrono::seconds timeout{30};
};

}  // namespace collsim::emu
