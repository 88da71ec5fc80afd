#pragma once

#include "models/base/yaml_keys.hpp"
#include "sim/plan/record.hpp"
#include "sim/plan/request.hpp"
#include "sim/studies/study.hpp"

namespace collsim::studies {

// One prediction of a collective, or one replay.
struct SweepPoint {
  plan::CollectiveRequest request{};
  std::string workload{};  // if set, the path to replay, in place of the request's calls
  std::optional<FlopRate> flops{};
  std::vector<YamlKey> training_keys{};
  plan::Record coordinates{};
  // A hash of all that the result depends on: the build, the resolved machine, the job and their
  // files.
  std::uint64_t fingerprint = 0;
};

// Checks every value, each system that the keys make, and every workload. The study must outlive
// the points.
std::vector<SweepPoint> points_of(const Study& study, bool is_exact,
                                  const Diagnostics& diagnostics);

}  // namespace collsim::studies
