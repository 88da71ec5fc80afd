// nvcc reads this as C++17, so Datatype and Op come as integers.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace collsim::emu {

cudaError_t launch_reduction(cudaStream_t stream, void* result, const void* left, const void* right,
                             std::size_t count, int datatype, int op);

}  // namespace collsim::emu
