// What a launch under a real MPI and one under SMPI have in common.
#pragma once

#include "mpi/launch/launch.hpp"
#include "mpi/launch/process.hpp"
#include "mpi/settings.hpp"

namespace collsim::mpi {

// Checks the request's algorithms and its recording's folder. Throws an InputError on a fault.
Settings settings_for(const LaunchRequest& request);

// The path of libcollsim_NAME.so. Throws an InputError if it was not built.
std::string library_for(std::string_view name, std::string_view title);

// Runs the command with the library preloaded. Throws a RunError, with `causes`, if the command
// succeeds though the library did not see MPI_Finalize.
int run_preloaded(std::vector<std::string> command, const std::string& library, Settings settings,
                  const TemporaryFolder& scratch, std::string_view causes);

}  // namespace collsim::mpi
