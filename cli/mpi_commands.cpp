#include "cli/commands.hpp"
#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "models/base/errors.hpp"
#include "mpi/launch/launch.hpp"

namespace collsim::cli {
namespace {

mpi::LaunchRequest launch_request(const ProgramFlags& flags) {
  if (flags.command.empty())
    throw InputError("no program was given.\n  It follows the flags and --, as in -- ./app 100.");
  return {flags.command, system_request(flags), algorithm_request(flags), flags.algorithms,
          flags.record};
}

}  // namespace

int run_mpi(const ProgramFlags& flags) {
  return mpi::run_under_mpi(launch_request(flags), flags.implementation, terminal());
}

int run_smpi(const ProgramFlags& flags) {
  const std::optional<double> scale = number_in(flags.compute_scale);
  if (!scale || *scale < 0) {
    throw InputError("--compute-scale is {}, but must be a number from 0, such as 0.5.",
                     in_quotes(flags.compute_scale));
  }
  return mpi::run_under_smpi(launch_request(flags), job_request(flags, flags), *scale, terminal());
}

}  // namespace collsim::cli
