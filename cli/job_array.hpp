// A sweep as the tasks of a Slurm job array.
#pragma once

#include "cli/flags.hpp"
#include "sim/studies/sweep.hpp"

namespace collsim::cli {

// All of the study, outside a job array.
studies::Shard shard_of_this_task();
// The tasks have one command line, and must not replace each other's files.
Flag file_of_this_task(const Flag& path, const studies::Shard& shard);

}  // namespace collsim::cli
