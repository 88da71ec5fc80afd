// Runs algorithms for real, and times them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/core/layout.hpp"
#include "algorithms/drivers/action_tracer.hpp"
#include "emu/fabric/provider.hpp"
#include "emu/setup.hpp"

namespace collsim::emu {

// What every rank knows of the job after start-up.
struct JobInfo {
  Layout layout{};
  int rank = 0;
  std::string provider{};
  std::string adapters{};  // which ranks use which, in words; empty if the job uses none
  std::vector<ProviderInfo> rails{};
  int stripes = 1;
  std::size_t eager_limit = 0;
  std::size_t eager_limit_within_node = 0;
  std::vector<int> sockets{};  // by rank
  std::string gpu_path{};      // empty for a host job
  std::vector<Algorithm> offloads{};
  std::vector<std::string> warnings{};
};

struct BenchmarkCase {
  Variant variant;
  Job job;
  std::vector<WorldRank> members{};  // empty for all ranks; the others wait
  // The case is skipped if the one before it was, or took longer than this for one call.
  std::optional<double> max_seconds_before{};
};

// The time and traffic of one call, with statistics over the repeats.
struct Measurement {
  double median_seconds = 0;
  double min_seconds = 0;
  double max_seconds = 0;
  int repeats = 0;
  std::optional<std::uint64_t> messages;  // unset for an offload
  std::optional<std::uint64_t> payload_bytes;
  std::uint64_t wrong = 0;  // elements, over all ranks
  OverlapTimes overlap{};
  std::vector<drivers::ActionRecord> actions{};  // if traced; rank by rank
};

// Called in the ranks' processes: `plan` on all ranks, which must agree, and the others on rank 0.
struct Callbacks {
  std::function<std::vector<BenchmarkCase>(const JobInfo&)> plan;
  std::function<void(const BenchmarkCase&, const Measurement&)> on_measurement{};
  std::function<void()> on_finish{};
};

// Throws an InputError for a setup that cannot be launched.
void require_launchable(const Setup& setup);

// Joins the launcher that started this process, or else starts `setup.ranks` processes. Throws a
// RunError if a rank dies or hangs, or after passing a wrong result to `on_measurement`.
void emulate(const Setup& setup, const Callbacks& callbacks);

}  // namespace collsim::emu
