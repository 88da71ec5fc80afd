#include "algorithms/core/expert_choice.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "algorithms/core/expert_popularity.hpp"
#include "models/base/hash.hpp"

namespace collsim {
namespace {

// Deals one rank's picks from a shuffled deck, which has each expert as often as its popularity
// asks. Independent draws from so few blocks would add a skew of their own.
class ExpertDealer {
 public:
  ExpertDealer(const RoutingSpec& spec, const Layout& layout)
      : spec_(spec), layout_(layout), popularity_(expert_popularity(spec)) {}

  // Appends the picks of all blocks of one rank.
  void deal(int rank, std::vector<int>& picks) {
    state_ = hash_mix(spec_.seed, static_cast<std::uint64_t>(rank));
    fill_deck((rank + 0.5) / layout_.ranks());
    for (int left = blocks_; left > 0; --left) {
      hand_.clear();
      nodes_.clear();
      // An expert with a card for each remaining block can miss none of them.
      take_from_deck(left);
      take_from_deck(1);
      // Only a limit on nodes leaves a hand short, near the end of the deck.
      for (int expert = random_below(spec_.experts); !is_full(); ++expert)
        try_to_take(expert % spec_.experts);
      picks.insert(picks.end(), hand_.begin(), hand_.end());
    }
  }

 private:
  int random_below(std::ptrdiff_t limit) {
    state_ = hash_mix(state_, 0);
    return static_cast<int>(state_ % static_cast<std::uint64_t>(limit));
  }
  [[nodiscard]] bool is_full() const { return std::ssize(hand_) == spec_.top_k; }

  // Rounding the running total keeps each node's share too. The ranks round from evenly spaced
  // offsets, so their errors cancel.
  void fill_deck(double offset) {
    deck_.clear();
    cards_.assign(popularity_.size(), 0);
    double total = 0;
    for (std::size_t expert = 0; expert < cards_.size(); ++expert) {
      total += popularity_[expert];
      const auto size = static_cast<std::size_t>(total * blocks_ + offset);
      cards_[expert] = static_cast<int>(size - deck_.size());
      deck_.resize(size, static_cast<int>(expert));
    }
    for (std::ptrdiff_t left = std::ssize(deck_); left > 1; --left)
      std::iter_swap(deck_.begin() + left - 1, deck_.begin() + random_below(left));
  }

  // Skipping the experts on further nodes is DeepEP's rule of keeping the nodes with the best
  // scores.
  bool try_to_take(int expert) {
    if (std::ranges::count(hand_, expert) > 0) return false;
    const int node = layout_.node_of(WorldRank{expert / (spec_.experts / layout_.ranks())});
    if (spec_.max_nodes > 0 && std::ranges::count(nodes_, node) == 0) {
      if (std::ssize(nodes_) == spec_.max_nodes) return false;
      nodes_.push_back(node);
    }
    hand_.push_back(expert);
    return true;
  }

  void take_from_deck(int min_cards) {
    for (auto card = deck_.begin(); card != deck_.end() && !is_full();) {
      int& cards = cards_[static_cast<std::size_t>(*card)];
      if (cards >= min_cards && try_to_take(*card)) {
        --cards;
        card = deck_.erase(card);
      } else {
        ++card;
      }
    }
  }

  const RoutingSpec& spec_;
  const Layout& layout_;
  std::vector<double> popularity_;
  int blocks_ = blocks_for(spec_, layout_.ranks());
  std::uint64_t state_ = 0;
  std::vector<int> deck_;
  std::vector<int> cards_;  // in the deck, by expert
  std::vector<int> hand_;
  std::vector<int> nodes_;  // of the hand
};

// Moves picks between the experts of a rank, until the first experts of all ranks together have as
// many as the second ones, and so on, to within one.
void level_within_ranks(std::span<int> picks, int top_k, int on_rank) {
  std::vector<int> counts(static_cast<std::size_t>(on_rank));
  for (const int expert : picks) ++counts[static_cast<std::size_t>(expert % on_rank)];
  const auto width = static_cast<std::size_t>(top_k);
  while (true) {
    const auto [least, most] = std::ranges::minmax_element(counts);
    if (*most - *least <= 1) return;
    // Some block picks the busy expert of a rank but not the idle one, as the busy one has more.
    for (std::size_t at = 0;; ++at) {
      const int other = picks[at] + static_cast<int>(least - most);
      if (picks[at] % on_rank != most - counts.begin() ||
          std::ranges::count(picks.subspan(at - at % width, width), other) > 0)
        continue;
      picks[at] = other;
      break;
    }
    --*most;
    ++*least;
  }
}

// Every rank repeats the picks of rank 0, counting nodes and slots from its own.
std::vector<int> rotated_to_all(const std::vector<int>& picks, const Layout& layout, int on_rank) {
  std::vector<int> all;
  all.reserve(picks.size() * static_cast<std::size_t>(layout.ranks()));
  for (int rank = 0; rank < layout.ranks(); ++rank) {
    for (const int expert : picks) {
      const WorldRank host{expert / on_rank};
      const int node = (layout.node_of(host) + layout.node_of(WorldRank{rank})) % layout.nodes;
      const int slot =
          (layout.slot_of(host) + layout.slot_of(WorldRank{rank})) % layout.ranks_per_node;
      all.push_back(layout.rank_at(node, slot) * on_rank + expert % on_rank);
    }
  }
  return all;
}

}  // namespace

int blocks_for(const RoutingSpec& spec, int ranks) {
  // A decoding batch is routed token by token. More tokens take few blocks, to keep a call cheap.
  constexpr int max_blocks = 128;
  constexpr int usual_blocks = 32;
  if (spec.tokens <= max_blocks) return spec.tokens;
  // The picks of this many blocks divide evenly among a rank's experts.
  const int on_rank = spec.experts / ranks;
  const int unit = on_rank / std::gcd(on_rank, spec.top_k);
  return std::min((usual_blocks + unit - 1) / unit * unit, max_blocks);
}

std::vector<int> choose_experts(const RoutingSpec& spec, const Layout& layout) {
  ExpertDealer dealer(spec, layout);
  std::vector<int> picks;
  const bool is_symmetric = spec.skew == 0 && !layout.map;
  for (int rank = 0; rank < (is_symmetric ? 1 : layout.ranks()); ++rank) dealer.deal(rank, picks);
  if (!is_symmetric) return picks;

  // The rotation gives all ranks the same load. Blocks of each size are levelled by themselves.
  const int on_rank = spec.experts / layout.ranks();
  const int larger = spec.tokens % blocks_for(spec, layout.ranks()) * spec.top_k;
  level_within_ranks(std::span(picks).first(static_cast<std::size_t>(larger)), spec.top_k, on_rank);
  level_within_ranks(std::span(picks).subspan(static_cast<std::size_t>(larger)), spec.top_k,
                     on_rank);
  return rotated_to_all(picks, layout, on_rank);
}

}  // namespace collsim
