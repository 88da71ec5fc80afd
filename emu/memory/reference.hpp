// Real inputs, and the outputs that they must give. Nothing here runs an algorithm or a reduction
// kernel: the answers are worked out in integers, from the operation's specification.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "collsim/registry.hpp"

namespace collsim::emu {

// The values make a reduction exact in any order, even in bfloat16.
void fill_input(const Job& job, int rank, std::span<std::byte> input);

struct Mismatch {
  std::uint64_t wrong = 0;  // elements
  std::uint64_t first = 0;
};
Mismatch compare_output(const Job& job, int rank, std::span<const std::byte> output);

}  // namespace collsim::emu
