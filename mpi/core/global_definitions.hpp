#pragma once

#include <otf2/otf2.h>

#include <string>
#include <vector>

namespace collsim::mpi {

// The parameter that gives the bytes of one block of an alltoallv.
constexpr OTF2_ParameterRef block_parameter = 0;

// Merges the definitions that each rank's Recorder sent, and writes them. Returns the global number
// of each function and communicator, as JSON. Errors go to otf2::first_error.
std::string write_global_definitions(OTF2_GlobalDefWriter* writer,
                                     const std::vector<std::string>& ranks);

}  // namespace collsim::mpi
