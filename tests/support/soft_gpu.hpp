#pragma once

#include "emu/memory/gpu_device.hpp"

namespace collsim::test {

// A GPU made of host memory, for testing all but CUDA itself. Its work ends late and at random, and
// unless a provider is to reach it, touching its memory from the host is a crash.
enum class SoftGpu : std::uint8_t { plain, without_ipc, registrable };
std::unique_ptr<emu::GpuDevice> open_soft_gpu(SoftGpu kind);

}  // namespace collsim::test
