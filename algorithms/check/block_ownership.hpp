// Which rank has had which block, round by round.
#pragma once

#include "algorithms/core/variant.hpp"

namespace collsim::checking {

struct BlockOwnership {
  static constexpr int max_ranks = 16;
  static constexpr int max_rounds = 200;

  struct Round {
    // For each rank and block: a bit for each rank whose contribution to the block has arrived.
    std::vector<std::vector<unsigned>> sources;
    std::vector<std::pair<int, int>> messages{};  // from and to
  };
  std::vector<Round> rounds;  // rounds[0] is the initial state
};

// Splits buffers into one block for each rank. Empty past the limits, or if no data moves.
std::optional<BlockOwnership> block_ownership_of(const Variant& variant, const Job& job,
                                                 const Layout& layout);

}  // namespace collsim::checking
