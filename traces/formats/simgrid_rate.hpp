// SMPI records a computation as its measured time multiplied by smpi/host-speed, and does not write
// that rate into the trace.
#pragma once

#include "traces/formats/readers.hpp"

namespace collsim::replay {

// smpirun -trace-ti names each rank's file as in 1798524978.390970_rank-1.txt.
bool has_smpi_name(const std::string& path);

struct ComputationRate {
  FlopRate rate;
  std::string_view origin;  // a phrase for the user
};

// The user's rate, or else the one that the traces were counted in, or else the system's. Throws an
// InputError for a recording of SMPI's that does not show its rate.
ComputationRate computation_rate(const std::vector<std::string>& paths, const ReadOptions& reading);

}  // namespace collsim::replay
