// The fastest algorithm for each size and scale, among those that a tuning file can ask for.
#pragma once

#include "sim/run/simulation.hpp"

namespace collsim::studies {

enum class Target : std::uint8_t { openmpi, nccl, collsim };

struct NcclChoice {
  std::string_view algorithm{};
  Protocol protocol = Protocol::simple;
  int channels = 0;  // 0 leaves the count to NCCL
  bool operator==(const NcclChoice&) const = default;
};

struct Candidate {
  Variant variant;
  TunedChoice rule{};  // of Open MPI
  NcclChoice nccl{};
};

struct Tuned {
  sim::Point usual;  // with the default's algorithm
  double default_seconds = 0;
  Candidate best{};
  double seconds = 0;
  // The choice holds from the job's size up to this one, where it was simulated too.
  Bytes max_bytes = usual.job.bytes();
  // False if the library runs another variant for that choice at `max_bytes`.
  bool keeps_variant = true;
};

struct TuningRequest {
  Target target = Target::collsim;
  std::optional<Library> library;  // that of the target, if it is one
  const Registry* registry = nullptr;
  std::vector<sim::Point> points;  // with the default's algorithm; sizes ascend at each scale
  int jobs = 1;
  std::function<void(const std::vector<sim::Point>&)> vet{};
  std::function<void(double fraction)> on_progress{};
  // The same calls with more ranks on each node, which the file cannot tell apart. A choice must
  // not slow these down.
  std::vector<sim::Point> other_layouts{};
  bool assumes_commutative = false;  // of the reduction operators that Open MPI's rules will meet
};

// Throws an InputError if the target's file cannot safely choose for that job.
void require_tunable(Target target, const std::optional<Library>& library, const Job& job);
std::vector<Tuned> tune(const TuningRequest& request);

// True for the first choice of each operation and rank count.
bool starts_scale(const std::vector<Tuned>& choices, std::size_t index);

}  // namespace collsim::studies
