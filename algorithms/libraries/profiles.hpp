// Each profile names the variant that runs, as --algorithm would. `forced` is the library's number
// for an algorithm, or 0. A profile throws an InputError if the library would not run it.
#pragma once

#include "algorithms/libraries/library.hpp"

namespace collsim::profiles {

struct Decision {
  std::string variant;
  ChoiceNames names{};
};

Names nccl_names(Operation operation);
// Turns on what NCCL leaves off by default, if the algorithm that a user names needs it.
void enable_for(std::string_view algorithm, NcclSettings& nccl);
Decision nccl_choice(const NcclSettings& nccl, const Job& job,
                     const detail::MachineSummary& machine, int forced);

Names open_mpi_names(Operation operation);
Decision open_mpi_choice(const Library::OpenMpi& open_mpi, const Job& job, int forced);
TunedChoice open_mpi_fixed_rule(const Job& job, bool is_4_0);
bool has_4_0_rules(Operation operation);
std::string libnbc_choice(const Job& job);

// The node-aware allgather for small blocks on several nodes of several ranks; else "".
std::string two_level_allgather(const Job& job, std::uint64_t longest_block);

Names mpich_names(Operation operation);
// Serves MVAPICH too.
Decision mpich_choice(const Library& library, const Job& job, int forced);

}  // namespace collsim::profiles
