#pragma once

#include "emu/memory/gpu_device.hpp"

namespace collsim::test {

// A fake GPU in host memory, for testing all but CUDA itself. Its work completes after a random
// delay. Unless `registrable`, touching its memory from the host crashes.
enum class SoftGpu : std::uint8_t { plain, without_ipc, registrable };
std::unique_ptr<emu::GpuDevice> open_soft_gpu(SoftGpu kind);
// The calls of flush_rdma_writes in this process.
int& soft_gpu_flushes();

}  // namespace collsim::test
