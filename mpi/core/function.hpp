#pragma once

#include <cstdint>

namespace collsim::mpi {

// An MPI function that the library intercepts.
struct Function {
  enum Role : std::uint8_t {
    point_to_point,
    poll,  // a test or a probe that does not block
    collective,
    local,
    // A recording holds only the duration of the rest.
    one_sided,
    file,
    other_transfer,
  };

  const char* name;
  Role role;

  [[nodiscard]] bool is_recorded() const { return role < one_sided; }
};

}  // namespace collsim::mpi
