#pragma once

#include "cli/commands.hpp"
#include "cli/records.hpp"
#include "sim/studies/study.hpp"

namespace collsim::cli {

// One run of `sim`, or of `replay` if it names a trace.
struct SweepPoint {
  ReplayFlags flags;
  Record coordinates;
  // Of all that its result depends on: the build, the resolved machine, the job and their files.
  std::uint64_t fingerprint = 0;
};

// Checks every value, each system that the keys make, and every workload. The study must outlive
// the points.
std::vector<SweepPoint> points_of(const studies::Study& study);

}  // namespace collsim::cli
