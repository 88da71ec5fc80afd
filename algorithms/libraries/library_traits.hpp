// What an MPI library does beside sending an algorithm's messages.
#pragma once

#include "algorithms/libraries/library.hpp"

namespace collsim {

struct LibraryTraits {
  // Many of its reductions begin by copying the whole input, and work on that.
  enum class WorkingCopy : std::uint8_t { none, in_output, in_scratch };

  bool is_mpi = false;
  bool sends_block = false;   // by the calls that UCX keeps eager for longer
  bool through_host = false;  // it copies GPU buffers to the host and back
  WorkingCopy working_copy = WorkingCopy::none;
};

LibraryTraits library_traits_of(const Library& library, const Variant& variant, const Job& job);

}  // namespace collsim
