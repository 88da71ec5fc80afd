// Runs algorithms for real. This and setup.hpp are all that the rest of collsim includes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/core/layout.hpp"
#include "algorithms/drivers/action_tracer.hpp"
#include "emu/setup.hpp"

namespace collsim::emu {

// What the ranks find once they have met.
struct JobInfo {
  Layout layout;
  int rank = 0;
  std::string provider;
  std::string gpu_path;  // empty for a host job
  bool cores_are_short = false;
  std::vector<Algorithm> offloads;
};

struct BenchmarkCase {
  Variant variant;
  Job job;
};

// Of one call, over the repeats.
struct Measurement {
  double median_seconds = 0;
  double min_seconds = 0;
  double max_seconds = 0;
  int repeats = 0;
  std::optional<std::uint64_t> messages;  // unset for an offload
  std::optional<std::uint64_t> payload_bytes;
  std::uint64_t wrong = 0;  // elements, over all ranks
  OverlapTimes overlap{};
  std::vector<drivers::ActionRecord> actions{};  // with a diary; rank by rank
};

// These run in the ranks' processes: `plan` on all, which must agree, and the others on rank 0.
struct Callbacks {
  std::function<std::vector<BenchmarkCase>(const JobInfo&)> plan;
  std::function<void(const BenchmarkCase&, const Measurement&)> on_measurement{};
  std::function<void()> on_finish{};
};

// Throws the InputError that a launch would, where that can be known before.
void require_launchable(const Setup& setup);

// Joins the launcher that started this process, or else starts `setup.ranks` processes. A wrong
// result is handed over, and then thrown as a RunError, as is a rank that dies or hangs.
void emulate(const Setup& setup, const Callbacks& callbacks);

}  // namespace collsim::emu
