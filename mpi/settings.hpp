// What `collsim mpi` and `collsim smpi` tell the library that they load into the program.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "collsim/registry.hpp"
#include "models/machine/placement.hpp"

namespace collsim::mpi {

// Paths are absolute, as the program may change its directory.
struct Settings {
  bool is_native = false;  // every collective goes to the MPI library
  std::map<Operation, std::string> algorithms{};
  std::string table{};          // a selection table, or empty
  std::string msccl_program{};  // likewise
  std::vector<std::string> plugins{};
  bool is_unchecked = false;
  std::string system{};  // guides "auto", and is what SMPI simulates
  std::vector<std::string> overrides{};
  std::string directory{};   // in which the system's relative paths start
  JobShape shape{};          // under SMPI
  bool is_cyclic = false;    // likewise
  double compute_scale = 1;  // likewise
  std::string recording{};   // a folder, or empty
  // A file that MPI_Finalize removes, which tells the launcher that the library saw the whole run.
  std::string marker{};

  static constexpr const char* variable = "COLLSIM_MPI_SETTINGS";
  [[nodiscard]] std::string to_text() const;
  // The part that all ranks of a job must have in common.
  [[nodiscard]] std::string common_text() const;
  // Throws an InputError if the variable is not set.
  static Settings from_environment();
};

}  // namespace collsim::mpi
