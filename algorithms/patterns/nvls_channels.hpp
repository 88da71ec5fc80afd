// What NCCL's NVLS algorithms share. Unless buffers are registered, the NVSwitches work on staging
// buffers, which some of a channel's warps fill and empty.
#pragma once

#include "algorithms/core/runtime.hpp"
#include "algorithms/patterns/channels.hpp"

namespace collsim {

// A head is a GPU that reads a sum from the NVSwitches, and multicasts it.
constexpr int max_nvls_heads = 32;

// The warps that copy a chunk for each head. A tree's sends and receives leave them fewer.
inline detail::CopyWarps staging_warps(bool has_tree, int heads) {
  return {static_cast<std::uint8_t>(has_tree ? 5 : 7), static_cast<std::uint8_t>(heads)};
}

Algorithm channel_nvls_entry(Operation operation, const char* formula,
                             decltype(Algorithm::refusal) refusal, Task (*run)(Comm, Call));
// The entry of allgather or reduce_scatter. Beyond one NVLink domain it runs as `nvls` does.
Algorithm blocked_channel_nvls_entry(Operation operation);

}  // namespace collsim
