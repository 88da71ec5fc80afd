#pragma once

#include <cstdint>
#include <string_view>

namespace collsim {

// The SplitMix64 finaliser. Unlike the standard library's distributions, it gives the same
// pseudo-random numbers on every platform.
constexpr std::uint64_t hash_mix(std::uint64_t seed, std::uint64_t salt) {
  std::uint64_t bits = seed + (salt + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

constexpr std::uint64_t hash_text(std::uint64_t seed, std::string_view text) {
  for (const char each : text) seed = hash_mix(seed, static_cast<unsigned char>(each));
  return hash_mix(seed, text.size());
}

// Evenly spread over [0, 1).
constexpr double to_unit_interval(std::uint64_t bits) {
  return static_cast<double>(bits >> 11U) * 0x1p-53;
}

}  // namespace collsim
