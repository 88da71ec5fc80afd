// Which experts each token visits, in a dispatch and in the combine that follows it.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "collsim/buffer.hpp"

namespace collsim {

struct RoutingSpec {
  int tokens;         // of each rank
  int experts;        // of the whole group, dealt to the ranks in equal consecutive runs
  int top_k;          // the experts that each token picks
  int max_nodes = 0;  // that one token's experts may lie on; 0 for no limit
  double skew = 0;    // the standard deviation of the experts' loads, over their mean
  std::uint64_t seed = 1;

  auto operator<=>(const RoutingSpec&) const = default;
};

// A rank's tokens are cut into blocks, and the tokens of a block pick the same experts. A rank's
// experts hold one row for each token that picked them, in the order of expert, source and token.
class TokenRouting {
 public:
  // One block's choice of one expert.
  struct Pick {
    int source = 0;  // the rank that has the tokens
    int block = 0;
    int expert = 0;
    int host = 0;           // the rank that has the expert
    std::uint64_t row = 0;  // the block's first row on that rank
  };
  using Picks = std::span<const Pick>;

  // `experts` lists top_k experts for each block of each rank. `distance(host, source)` orders the
  // sources of a block.
  TokenRouting(const RoutingSpec& spec, int ranks, const std::vector<int>& experts,
               const std::function<int(int, int)>& distance);

  [[nodiscard]] const RoutingSpec& spec() const { return spec_; }
  [[nodiscard]] int blocks() const { return blocks_; }
  // The larger blocks come first, and have one token more.
  [[nodiscard]] std::uint64_t first_token(int block) const;
  [[nodiscard]] std::uint64_t tokens_in(int block) const {
    return first_token(block + 1) - first_token(block);
  }

  [[nodiscard]] Picks picks_of(int source, int block) const;
  // The picks of a rank's experts, by block and then by source. Those of one block of one source
  // are in the order of `picks_of`.
  [[nodiscard]] Picks arrivals_at(int rank) const {
    return arrivals_[static_cast<std::size_t>(rank)];
  }
  // The (token, expert) pairs that a rank's experts get.
  [[nodiscard]] std::uint64_t load_of(int rank) const {
    return loads_[static_cast<std::size_t>(rank)];
  }
  [[nodiscard]] std::uint64_t max_load() const { return std::ranges::max(loads_); }

  // A block's part of a buffer that holds one rank's tokens.
  [[nodiscard]] Buffer block_of(const Buffer& tokens, int block) const {
    const std::uint64_t width = tokens.count() / static_cast<std::uint64_t>(spec_.tokens);
    return tokens.slice(first_token(block) * width, tokens_in(block) * width);
  }
  // A pick's part of a buffer that holds its host's rows.
  [[nodiscard]] Buffer rows_of(const Buffer& rows, const Pick& pick) const {
    const std::uint64_t width = rows.count() / load_of(pick.host);
    return rows.slice(pick.row * width, tokens_in(pick.block) * width);
  }

 private:
  RoutingSpec spec_;
  int blocks_;
  std::vector<Pick> picks_;
  std::vector<std::vector<Pick>> arrivals_;
  std::vector<std::uint64_t> loads_;
};

}  // namespace collsim
