#include "collsim/token_routing.hpp"

#include <algorithm>
#include <utility>

namespace collsim {

TokenRouting::TokenRouting(const RoutingSpec& spec, int ranks, const std::vector<int>& experts,
                           const std::function<int(int, int)>& distance)
    : spec_(spec),
      blocks_(static_cast<int>(experts.size()) / ranks / spec.top_k),
      arrivals_(static_cast<std::size_t>(ranks)),
      loads_(static_cast<std::size_t>(ranks)) {
  const int on_rank = spec.experts / ranks;
  // First the tokens of each expert, and then its next free row.
  std::vector<std::uint64_t> rows(static_cast<std::size_t>(spec.experts));
  picks_.reserve(experts.size());
  for (const int expert : experts) {
    const int block = static_cast<int>(picks_.size()) / spec.top_k;
    picks_.push_back({block / blocks_, block % blocks_, expert, expert / on_rank});
    rows[static_cast<std::size_t>(expert)] += tokens_in(block % blocks_);
  }
  for (std::size_t expert = 0; expert < rows.size(); ++expert) {
    std::uint64_t& load = loads_[expert / static_cast<std::size_t>(on_rank)];
    load += std::exchange(rows[expert], load);
  }
  for (Pick& pick : picks_) {
    std::uint64_t& row = rows[static_cast<std::size_t>(pick.expert)];
    pick.row = std::exchange(row, row + tokens_in(pick.block));
    arrivals_[static_cast<std::size_t>(pick.host)].push_back(pick);
  }
  for (std::vector<Pick>& arrivals : arrivals_) {
    std::ranges::stable_sort(arrivals, [&](const Pick& a, const Pick& b) {
      if (a.block != b.block) return a.block < b.block;
      return distance(a.host, a.source) < distance(b.host, b.source);
    });
  }
}

std::uint64_t TokenRouting::first_token(int block) const {
  return static_cast<std::uint64_t>(block) * static_cast<std::uint64_t>(spec_.tokens / blocks_) +
         static_cast<std::uint64_t>(std::min(block, spec_.tokens % blocks_));
}

TokenRouting::Picks TokenRouting::picks_of(int source, int block) const {
  const int first = (source * blocks_ + block) * spec_.top_k;
  return Picks(picks_).subspan(static_cast<std::size_t>(first),
                               static_cast<std::size_t>(spec_.top_k));
}

}  // namespace collsim
