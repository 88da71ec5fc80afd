#pragma once

#include "emu/memory/gpu_device.hpp"

namespace collsim::test {

bool has_cuda_gpu();
// A CUDA GPU that cannot map another process's memory, as in a container of its own.
std::unique_ptr<emu::GpuDevice> open_cuda_without_ipc();

}  // namespace collsim::test
