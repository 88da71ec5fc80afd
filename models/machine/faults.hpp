// The faults.* keys, read against one job.
#pragma once

#include <vector>

#include "models/fabric/fabric.hpp"
#include "models/system/system.hpp"

namespace collsim {

// Each throws an InputError that names the key and the item.

struct CableFault {
  Time time{};
  std::size_t cable = 0;
  Bandwidth rate;  // zero for a failure

  [[nodiscard]] bool is_failure() const { return rate == Bandwidth{0}; }
};
// In order of time.
std::vector<CableFault> read_cable_faults(const System& system, const Fabric& fabric);

// By rank, or empty if the key lists none.
std::vector<double> read_rank_speeds(const System& system, int ranks);
std::vector<Time> read_rank_delays(const System& system, int ranks);

}  // namespace collsim
