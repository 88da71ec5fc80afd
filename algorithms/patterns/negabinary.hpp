// Numerals in base -2, modulo a power of two, on which Bine trees and Swing rest.
#pragma once

namespace collsim::negabinary {

constexpr unsigned odd_digits = 0xaaaa'aaaa;

constexpr unsigned code_of(int value, int modulus) {
  return ((static_cast<unsigned>(value) + odd_digits) ^ odd_digits) &
         static_cast<unsigned>(modulus - 1);
}

constexpr int value_of(unsigned code, int modulus) {
  return static_cast<int>(((code ^ odd_digits) - odd_digits) & static_cast<unsigned>(modulus - 1));
}

// Swing's partner: even ranks go 1, -1, 3, -5, 11... places on, and odd ones as far back.
constexpr int swing_peer(int rank, int step, int ranks) {
  const int distance = value_of((2U << static_cast<unsigned>(step)) - 1, ranks);
  return (rank + (rank % 2 == 0 ? distance : ranks - distance)) % ranks;
}

}  // namespace collsim::negabinary
