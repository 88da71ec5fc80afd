#pragma once

#include <array>
#include <map>
#include <optional>

#include "algorithms/drivers/replay_backend.hpp"

namespace collsim::drivers {

// Pairs sends with receives as MPI does: each takes the oldest of the other kind that fits.
template <class Item>
class TagMatcher {
 public:
  struct Envelope {
    std::int32_t from = 0;
    std::uint64_t tag = 0;
    auto operator<=>(const Envelope&) const = default;
  };

  // The receives that a message fits, the exact one first.
  static std::array<Envelope, 4> patterns_of(Envelope exact) {
    return {{exact, {any_rank, exact.tag}, {exact.from, any_tag}, {any_rank, any_tag}}};
  }

  explicit TagMatcher(int ranks) : boxes_(static_cast<std::size_t>(ranks)) {}

  // Each returns the partner, or else keeps the item.
  std::optional<Item> send(WorldRank to, Envelope envelope, const Item& item,
                           bool is_reserved = false) {
    Box& box = boxes_[static_cast<std::size_t>(to)];
    auto oldest = box.receives.end();
    const auto patterns = patterns_of(envelope);
    for (std::size_t index = 0; index < (is_reserved ? 1 : box.patterns); ++index) {
      const auto found = first_of(box.receives, patterns[index]);
      if (found == box.receives.end()) continue;
      if (oldest == box.receives.end() || found->first.second < oldest->first.second)
        oldest = found;
    }
    if (oldest != box.receives.end()) return box.receives.extract(oldest).mapped();
    file(box, {envelope, item, is_reserved}, age_++);
    return std::nullopt;
  }

  std::optional<Item> receive(WorldRank to, Envelope pattern, const Item& item) {
    Box& box = boxes_[static_cast<std::size_t>(to)];
    if (box.patterns == 1 && (pattern.from == any_rank || pattern.tag == any_tag)) {
      box.patterns = 4;
      for (const auto& [key, sent] : std::exchange(box.sends, {})) file(box, sent, key.second);
    }
    const auto found = first_of(box.sends, pattern);
    if (found == box.sends.end()) {
      box.receives.emplace(Key{pattern, age_++}, item);
      return std::nullopt;
    }
    const std::uint64_t age = found->first.second;
    const Sent sent = found->second;
    const auto patterns = patterns_of(sent.envelope);
    for (std::size_t index = 0; index < box.patterns; ++index)
      box.sends.erase({patterns[index], age});
    return sent.item;
  }

  [[nodiscard]] std::vector<Item> unmatched() const {
    std::vector<Item> items;
    for (const Box& box : boxes_) {
      for (const auto& [key, item] : box.receives) items.push_back(item);
      for (const auto& [key, sent] : box.sends) {
        if (key.first == sent.envelope) items.push_back(sent.item);
      }
    }
    return items;
  }

 private:
  using Key = std::pair<Envelope, std::uint64_t>;  // and its age
  struct Sent {
    Envelope envelope;
    Item item;
    bool is_reserved;
  };
  struct Box {
    std::map<Key, Item> receives;
    std::map<Key, Sent> sends;
    std::size_t patterns = 1;  // that each send is filed under: all, once a wildcard has been seen
  };

  static auto first_of(auto& shelf, Envelope envelope) {
    const auto found = shelf.lower_bound({envelope, 0});
    return found != shelf.end() && found->first.first == envelope ? found : shelf.end();
  }

  static void file(Box& box, const Sent& sent, std::uint64_t age) {
    const auto patterns = patterns_of(sent.envelope);
    for (std::size_t index = 0; index < (sent.is_reserved ? 1 : box.patterns); ++index)
      box.sends.emplace(Key{patterns[index], age}, sent);
  }

  std::vector<Box> boxes_;
  std::uint64_t age_ = 0;
};

}  // namespace collsim::drivers
