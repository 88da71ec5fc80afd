// The fastest algorithm for each size and scale, among those that a tuning file can ask for.
#pragma once

#include "sim/plan/plan.hpp"

namespace collsim::studies {

enum class Target : std::uint8_t { openmpi, nccl, collsim };

struct NcclChoice {
  std::string_view algorithm{};
  Protocol protocol = Protocol::simple;
  int channels = 0;  // 0 leaves the count to NCCL
  bool operator==(const NcclChoice&) const = default;
};

// A variant, and how the target's file asks for it.
struct Candidate {
  Variant variant;
  TunedChoice rule{};  // of Open MPI
  NcclChoice nccl{};
};

// The best candidate at one point.
struct Tuned {
  sim::Point default_point;  // with the default algorithm
  double default_seconds = 0;
  Candidate best{};
  double seconds = 0;
  // The choice covers the sizes from the job's up to `max_bytes`, at which it was simulated too.
  Bytes max_bytes = default_point.job.bytes();
  // False if the library runs another variant for that choice at `max_bytes`.
  bool keeps_variant = true;
};

struct TuneRequest {
  Target target = Target::collsim;
  // Without operations, it tunes four common ones. The library defaults to the target's.
  plan::CollectiveRequest collectives{};
  bool assumes_commutative = false;  // all reduction operators will be commutative
};

struct TuningPlan {
  Target target;
  bool assumes_commutative;
  plan::Plan source;  // owns the points' machines
  plan::Selector selector;
  std::vector<sim::Point> points{};  // with the default algorithm; sizes ascend at each scale
  // The same calls with more ranks on each node, which the file cannot tell apart. A choice must
  // not slow these down.
  std::vector<sim::Point> other_layouts{};
};

const Names& target_names();
// Throws an InputError if the target's file cannot safely choose for the request's jobs.
TuningPlan plan_tuning(TuneRequest request, const Diagnostics& diagnostics);
// A choice for each of the plan's points.
std::vector<Tuned> tune(const TuningPlan& tuning, const Diagnostics& diagnostics);

// True for the first choice of each operation and rank count.
bool starts_scale(const std::vector<Tuned>& choices, std::size_t index);

}  // namespace collsim::studies
