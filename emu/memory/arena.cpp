#include "emu/memory/arena.hpp"

#include <sys/mman.h>

#include <bit>
#include <cstdlib>

#include "models/base/errors.hpp"

namespace collsim::emu {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;

// CUDA packs smaller allocations together, and IPC would then map their neighbours too.
std::size_t block_size_for(std::size_t size, Space space) {
  if (size < huge_page && space != Space::device)
    return std::bit_ceil(std::max<std::size_t>(size, 256));
  return (size + huge_page - 1) / huge_page * huge_page;
}

std::shared_ptr<std::byte> allocate_host(std::size_t size) {
  void* memory = std::aligned_alloc(std::min(size, huge_page), size);
  if (memory == nullptr) throw RunError("cannot allocate {} bytes", size);
  // Huge pages are cheaper to register, and to pin for copies between processes.
  if (size >= huge_page) madvise(memory, size, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(memory), std::free};
}

}  // namespace

Span Arena::take(std::size_t size, Space space) {
  if (size == 0) return {};
  const std::size_t block_size = block_size_for(size, space);
  std::vector<Block*>& spare = free_[{space, block_size}];
  if (!spare.empty()) {
    const Span span{spare.back(), 0, size};
    spare.pop_back();
    return span;
  }
  auto block = std::make_unique<Block>(Block{{}, block_size, space});
  if (space == Space::host) {
    block->memory = allocate_host(block_size);
  } else if (device_ == nullptr) {
    throw RunError("asks for GPU memory, in a job without --memory gpu");
  } else {
    block->memory = space == Space::device ? device_->allocate(block_size)
                                           : device_->allocate_pinned(block_size);
  }
  const Span span{block.get(), 0, size};
  blocks_[span.block] = std::move(block);
  return span;
}

void Arena::give_back(const Span& span) {
  if (span.block != nullptr) free_[{span.block->space, span.block->size}].push_back(span.block);
}

void Arena::deregister_all(std::size_t domain) {
  for (const auto& [address, block] : blocks_) {
    if (domain < block->registrations.size()) block->registrations[domain] = {};
  }
}

void Arena::trim() {
  for (const auto& [kind, spare] : free_) {
    for (const Block* block : spare) blocks_.erase(block);
  }
  free_.clear();
}

}  // namespace collsim::emu
