// The fastest algorithm for each size and scale, among those that a tuning file can ask for.
#pragma once

#include "sim/simulation.hpp"

namespace collsim::studies {

enum class Target : std::uint8_t { openmpi, nccl, collsim };

struct Candidate {
  Variant variant;
  TunedChoice rule{};  // of Open MPI
  std::string_view nccl_algorithm{};
};

struct Tuned {
  sim::Point usual;  // with the default's algorithm
  double usual_seconds = 0;
  Candidate best{};
  double seconds = 0;
};

struct TuningRequest {
  Target target = Target::collsim;
  std::optional<Library> library;  // that of the target, if it is one
  const Registry* registry = nullptr;
  std::vector<sim::Point> points;  // with the default's algorithm; sizes ascend at each scale
  int jobs = 1;
  std::function<void(const std::vector<sim::Point>&)> vet{};
  std::function<void(double fraction)> on_progress{};
};

// Throws an InputError for an operation that the target's file cannot tune by size.
void require_tunable(Target target, Operation operation);
std::vector<Tuned> tune(const TuningRequest& request);

// Each choice holds from its size up to the next that was tried, and the first from 0.
TunedRules open_mpi_rules(const std::vector<Tuned>& choices);
std::string nccl_tuner_file(const std::vector<Tuned>& choices, std::string_view comment);
// True where a file needs a new rule.
bool starts_scale(const std::vector<Tuned>& choices, std::size_t index);

}  // namespace collsim::studies
