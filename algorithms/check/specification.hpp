// What each operation must leave in its output, stated apart from any algorithm.
#pragma once

#include "algorithms/check/contents.hpp"
#include "collsim/registry.hpp"

namespace collsim::checking {

// Elements `first` up to `end` of an output hold the reduction of these terms.
struct Expected {
  std::uint64_t first;
  std::uint64_t end;
  std::vector<Term> terms;
};
std::vector<Expected> expected_output(const Job& job, int rank);

// False for a rank whose input buffer starts uninitialised.
bool has_input(const Job& job, int rank);

// Throws a RunError unless `held`, the contents of the rank's output, is right.
void verify_output(const Job& job, int rank, const Buffer& output, const Snapshot& held);

}  // namespace collsim::checking
