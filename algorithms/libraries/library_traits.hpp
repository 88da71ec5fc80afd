// What a library does beside sending an algorithm's messages.
#pragma once

#include "algorithms/libraries/library.hpp"

namespace collsim {

struct LibraryTraits {
  // Many MPI reductions first copy the whole input, and then work on the copy.
  enum class WorkingCopy : std::uint8_t { none, in_output, in_scratch };

  bool is_mpi = false;
  bool sends_block = false;   // uses blocking sends, for which UCX has a higher eager limit
  bool through_host = false;  // copies GPU buffers to the host and back
  WorkingCopy working_copy = WorkingCopy::none;
  ChoiceNames names{};  // only for reports
};

LibraryTraits library_traits_of(const Library& library, const Variant& variant, const Job& job);

}  // namespace collsim
