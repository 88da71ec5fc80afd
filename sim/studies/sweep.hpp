// Design-space studies: the library behind `collsim sweep`.
#pragma once

#include "sim/studies/sweep_points.hpp"
#include "sim/studies/sweep_store.hpp"

namespace collsim::studies {

// Shard i of n runs every nth point of a study, from point i.
struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;

  [[nodiscard]] std::string name() const { return fmt::format("{}-of-{}", index, count); }
};

struct SweepRequest {
  std::string study{};            // the path of the study file
  std::filesystem::path state{};  // the folder that keeps finished points
  Shard shard{};
  bool merges = false;  // runs nothing, and fails unless every point has been kept
  int workers = sim::in_process;
  bool is_exact = false;
};

// Reading a study checks all its values and files, and writes nothing.
struct SweepPlan {
  SweepPlan(SweepRequest wanted, const Diagnostics& diagnostics);
  SweepPlan(const SweepPlan&) = delete;
  SweepPlan& operator=(const SweepPlan&) = delete;

  SweepRequest request;
  Study study;
  std::vector<SweepPoint> points;  // of all shards
  SweepStore store;
};

struct SweepResults {
  std::vector<plan::Record> rows;  // their field names refer to the plan
  std::size_t points = 0;
  std::size_t failures = 0;  // points whose row has an "error"
};

// Runs the shard's points that this build has not yet kept.
SweepResults sweep(const SweepPlan& planned, const Diagnostics& diagnostics);
// What all builds have kept in a state folder.
std::vector<plan::Record> stored_results(const std::filesystem::path& state);

}  // namespace collsim::studies
