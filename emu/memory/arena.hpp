#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "emu/memory/gpu_device.hpp"

namespace collsim::emu {

enum class Space : std::uint8_t { host, pinned, device };

struct Registration {
  std::shared_ptr<void> region;
  void* descriptor = nullptr;
  std::uint64_t key = 0;
};

// One allocation. What is costly to learn about it is kept with it.
struct Block {
  std::shared_ptr<std::byte> memory;
  std::size_t size = 0;
  Space space = Space::host;
  Registration registration{};
  std::optional<GpuDevice::IpcHandle> ipc_handle{};
};

// Bytes of a block. An empty one may have no block.
struct Span {
  Block* block = nullptr;
  std::size_t offset = 0;
  std::size_t size = 0;

  [[nodiscard]] std::byte* data() const {
    return block != nullptr ? block->memory.get() + offset : nullptr;
  }
  [[nodiscard]] bool on_device() const { return block != nullptr && block->space == Space::device; }
  [[nodiscard]] Span part(std::size_t first, std::size_t most) const {
    return {block, offset + first, std::min(most, size - first)};
  }
};

// All memory that is communicated. Blocks are reused, not freed, so that a timed call meets no
// page fault and no registration: this is the registration cache, and it can never go stale.
class Arena {
 public:
  explicit Arena(GpuDevice* device) : device_(device) {}

  Span take(std::size_t size, Space space);
  void give_back(const Span& span);
  // Frees the blocks that are not in use.
  void trim();

 private:
  GpuDevice* device_;
  std::map<const Block*, std::unique_ptr<Block>> blocks_;
  std::map<std::pair<Space, std::size_t>, std::vector<Block*>> free_;
};

}  // namespace collsim::emu
