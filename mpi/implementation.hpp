#pragma once

#include <array>
#include <string_view>

namespace collsim::mpi {

// An MPI for which collsim can build a library, libcollsim_NAME.so.
struct Implementation {
  std::string_view name;
  std::string_view title;
  std::string_view rank_variable;  // that its launcher sets
  std::array<std::string_view, 2> sonames;
};

inline constexpr auto implementations = std::to_array<Implementation>({
    {"openmpi", "Open MPI", "OMPI_COMM_WORLD_RANK", {"libmpi.so.40", "libmpi.so.40"}},
    {"mpich", "MPICH", "MPI_LOCALRANKID", {"libmpich.so.12", "libmpi.so.12"}},
});

// Null if the path is not that of such an MPI's library.
inline const Implementation* implementation_of(std::string_view library) {
  for (const Implementation& each : implementations) {
    for (const std::string_view soname : each.sonames) {
      if (library.substr(library.rfind('/') + 1).starts_with(soname)) return &each;
    }
  }
  return nullptr;
}

}  // namespace collsim::mpi
