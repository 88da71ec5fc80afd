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

// The rate from --flops, or else the rate inferred from the traces, or else the system's. Throws an
// InputError for an SMPI recording whose rate cannot be inferred.
ComputationRate computation_rate(const std::vector<std::string>& paths, const ReadOptions& options);

}  // namespace collsim::replay
