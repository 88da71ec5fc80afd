#pragma once

#include <cstdint>
#include <vector>

#include "models/base/hash.hpp"

namespace collsim::sim {

// The queue pair contexts that each adapter holds. A full cache replaces one at random.
class ContextCaches {
 public:
  ContextCaches(std::size_t adapters, std::size_t capacity)
      : held_(adapters), capacity_(capacity) {}

  // `slot` is where the context was last cached. The caller stores it, which saves a search.
  bool misses(std::size_t adapter, std::uint64_t context, std::uint16_t& slot) {
    std::vector<std::uint32_t>& held = held_[adapter];
    const auto tag = static_cast<std::uint32_t>(hash_mix(context, 0));
    if (slot < held.size() && held[slot] == tag) return false;
    if (held.size() < capacity_) {
      slot = static_cast<std::uint16_t>(held.size());
      held.push_back(tag);
    } else {
      slot = static_cast<std::uint16_t>(hash_mix(0, ++evictions_) % capacity_);
      held[slot] = tag;
    }
    return true;
  }
  [[nodiscard]] bool have_overflowed() const { return evictions_ > 0; }

 private:
  std::vector<std::vector<std::uint32_t>> held_;
  std::size_t capacity_;
  std::uint64_t evictions_ = 0;
};

}  // namespace collsim::sim
