#pragma once

#include <cstddef>

#include "collsim/buffer.hpp"

namespace collsim::emu {

// Either operand may be the result.
void reduce_on_host(std::byte* result, const std::byte* left, const std::byte* right,
                    std::size_t count, Datatype datatype, Op op);

}  // namespace collsim::emu
