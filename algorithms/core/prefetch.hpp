#pragma once

#include <cstddef>

namespace collsim::detail {

// A large job visits every rank in each step, and finds none of them in cache.
inline void prefetch(const void* object, std::size_t bytes = 1) {
  constexpr std::size_t cache_line = 64;
  if (object == nullptr) return;
  for (std::size_t at = 0; at < bytes; at += cache_line)
    __builtin_prefetch(static_cast<const char*>(object) + at);
  asm volatile("");  // or GCC drops the calls to a function that only prefetches
}

}  // namespace collsim::detail
