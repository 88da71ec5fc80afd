// Why a replay takes as long as it does.
#pragma once

#include "sim/plan/replay.hpp"

namespace collsim::plan {

// A job's critical path, in seconds.
struct ReplayPath {
  struct Part {
    std::string name;
    double seconds = 0;
  };

  double seconds = 0;
  double computation = 0;
  double collectives = 0;
  double messages = 0;
  std::vector<Part> parts{};  // the longest first; they sum to `seconds`

  [[nodiscard]] double communication() const { return collectives + messages; }
};

// The replay must have been asked to find the path.
ReplayPath critical_path_of(const replay::Outcome& outcome);

// Such as "computation", or "tensor allgather (ring)".
std::string name_of_activity(const replay::Outcome& outcome, std::uint32_t activity);

struct BusyLink {
  std::string name;
  Bandwidth rate;
  double busy = 0;  // share of the run
};
// The busiest first. Empty unless the links' bytes were counted.
std::vector<BusyLink> busiest_links(const ReplayResults& results);

}  // namespace collsim::plan
