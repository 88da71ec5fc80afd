#include "algorithms/libraries/library_traits.hpp"

#include <algorithm>

#include "algorithms/core/operations.hpp"

namespace collsim {
namespace {

bool is_one_of(const Algorithm& algorithm, std::string_view names) {
  return std::ranges::count(words_of(names), algorithm.name) > 0;
}

// True for the algorithms in which Open MPI uses non-blocking sends.
bool posts_its_sends(const Algorithm& algorithm) {
  using enum Operation;
  switch (algorithm.operation) {
    case bcast:
      return !is_one_of(algorithm, "split_binary scatter_doubling scatter_ring");
    case allgather:
      return algorithm.name == "leaders" || algorithm.all_at_once;
    case scatter:
      return algorithm.name == "direct";
    case reduce_scatter:
      return algorithm.name == "recursive_halving";
    default:
      return algorithm.all_at_once || algorithm.operation == bandwidth ||
             algorithm.operation == bisection;
  }
}

LibraryTraits::WorkingCopy working_copy_of(const Algorithm& algorithm, const Job& job) {
  using enum LibraryTraits::WorkingCopy;
  switch (job.operation) {
    case Operation::allreduce:
      if (algorithm.name == "recursive_doubling") return in_scratch;
      return !job.in_place && is_one_of(algorithm, "ring segmented_ring rabenseifner") ? in_output
                                                                                       : none;
    case Operation::reduce:
      return algorithm.name == "rabenseifner" ? in_scratch : none;
    case Operation::reduce_scatter:
      return is_one_of(algorithm, "recursive_halving ring butterfly") ? in_scratch : none;
    default:
      return none;
  }
}

}  // namespace

LibraryTraits library_traits_of(const Library& library, const Variant& variant, const Job& job) {
  if (library.name == Library::Name::nccl) return {};
  return {.is_mpi = true,
          .sends_block = library.name == Library::Name::openmpi && !library.non_blocking &&
                         !posts_its_sends(*variant.algorithm),
          .through_host =
              job.memory == Memory::gpu && traits_of(job.operation).reduces &&
              !variant.involves([](const Algorithm& each) { return each.needs == Offload::nvls; }),
          .working_copy = library.non_blocking ? LibraryTraits::WorkingCopy::none
                                               : working_copy_of(*variant.algorithm, job)};
}

}  // namespace collsim
