// Runs algorithms for real. This and setup.hpp are all that the rest of collsim includes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/core/layout.hpp"
#include "algorithms/drivers/diary.hpp"
#include "emu/setup.hpp"

namespace collsim::emu {

// What the ranks find once they have met.
struct Site {
  Layout layout;
  int rank = 0;
  std::string provider;
  std::string gpu_path;  // empty for a host job
  bool cores_are_short = false;
  std::vector<Algorithm> offloads;
};

struct Point {
  Variant variant;
  Job job;
};

// Of one call, over the repeats.
struct Measurement {
  double median_seconds = 0;
  double least_seconds = 0;
  double most_seconds = 0;
  int repeats = 0;
  std::optional<std::uint64_t> messages;  // unset for an offload
  std::optional<std::uint64_t> payload_bytes;
  std::uint64_t wrong = 0;  // elements, over all ranks
  OverlapTimes overlap{};
  std::vector<drivers::Deed> deeds{};  // with a diary; rank by rank
};

// These run in the ranks' processes: `plan` on all, which must agree, and the others on rank 0.
struct Script {
  std::function<std::vector<Point>(const Site&)> plan;
  std::function<void(const Point&, const Measurement&)> on_measurement{};
  std::function<void()> on_finish{};
};

// Throws the InputError that a launch would, where that can be known before.
void require_launchable(const Setup& setup);

// Joins the launcher that started this process, or else starts `setup.ranks` processes. A wrong
// result is handed over, and then thrown as a RunError, as is a rank that dies or hangs.
void emulate(const Setup& setup, const Script& script);

}  // namespace collsim::emu
