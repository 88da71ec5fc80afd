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
};

// One allocation, with its cached registrations and IPC handle.
struct Block {
  std::shared_ptr<std::byte> memory;
  std::size_t size = 0;
  Space space = Space::host;
  std::vector<Registration> registrations{};  // by domain
  std::optional<GpuDevice::IpcHandle> ipc_handle{};
};

// A byte range of a block. An empty span may have no block.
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

// Allocates all communication buffers. Blocks are reused, not freed, so a timed call meets no page
// fault and no registration. The arena is thus a registration cache that cannot go stale.
class Arena {
 public:
  explicit Arena(GpuDevice* device) : device_(device) {}

  Span take(std::size_t size, Space space);
  void give_back(const Span& span);
  // Frees the blocks that are not in use.
  void trim();

  // A new index into Block::registrations.
  std::size_t add_domain() { return domains_++; }
  void deregister_all(std::size_t domain);

 private:
  GpuDevice* device_;
  std::size_t domains_ = 0;
  std::map<const Block*, std::unique_ptr<Block>> blocks_;
  std::map<std::pair<Space, std::size_t>, std::vector<Block*>> free_;
};

}  // namespace collsim::emu
