// Runs a program with collsim's library in it: the library behind `collsim mpi` and `collsim smpi`.
#pragma once

#include "sim/plan/request.hpp"

namespace collsim::mpi {

struct LaunchRequest {
  std::vector<std::string> command;  // the program and its arguments
  plan::SystemRequest system{};
  plan::AlgorithmRequest algorithms{};  // its name is not used
  std::vector<std::string> rules{};     // as for a replay, or "native"
  std::optional<std::string> recording{};
};

// Each returns the program's exit status, or 128 and the number of the signal that ended it.

// Runs one rank of a real job. Unless `implementation` names the MPI, it is the one that the
// program is linked with, or else that of the launcher.
int run_under_mpi(const LaunchRequest& request, const std::optional<std::string>& implementation,
                  const Diagnostics& diagnostics);

// Computation takes `compute_scale` times the CPU time that it takes here.
int run_under_smpi(const LaunchRequest& request, const plan::JobRequest& job, double compute_scale,
                   const Diagnostics& diagnostics);

}  // namespace collsim::mpi
