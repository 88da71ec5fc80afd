#pragma once

#include <array>
#include <map>
#include <optional>

#include "algorithms/drivers/replay_backend.hpp"

namespace collsim::drivers {

// MPI's matching: a send or receive takes the oldest queued operation that fits it.
template <class Item>
class TagMatcher {
 public:
  struct Envelope {
    std::int32_t from = 0;
    std::uint64_t tag = 0;
    auto operator<=>(const Envelope&) const = default;
  };

  // The receive patterns that match an envelope, the exact pattern first.
  static std::array<Envelope, 4> patterns_of(Envelope exact) {
    return {{exact, {any_rank, exact.tag}, {exact.from, any_tag}, {any_rank, any_tag}}};
  }

  explicit TagMatcher(int ranks) : queues_(static_cast<std::size_t>(ranks)) {}

  // `send` and `receive` return the match, or else queue the item.
  std::optional<Item> send(WorldRank to, Envelope envelope, const Item& item,
                           bool is_reserved = false) {
    RankQueues& queues = queues_[static_cast<std::size_t>(to)];
    auto oldest = queues.receives.end();
    const auto patterns = patterns_of(envelope);
    for (std::size_t index = 0; index < (is_reserved ? 1 : queues.patterns); ++index) {
      const auto found = first_of(queues.receives, patterns[index]);
      if (found == queues.receives.end()) continue;
      if (oldest == queues.receives.end() || found->first.second < oldest->first.second)
        oldest = found;
    }
    if (oldest != queues.receives.end()) return queues.receives.extract(oldest).mapped();
    enqueue_send(queues, {envelope, item, is_reserved}, age_++);
    return std::nullopt;
  }

  std::optional<Item> receive(WorldRank to, Envelope pattern, const Item& item) {
    RankQueues& queues = queues_[static_cast<std::size_t>(to)];
    if (queues.patterns == 1 && (pattern.from == any_rank || pattern.tag == any_tag)) {
      queues.patterns = 4;
      for (const auto& [key, sent] : std::exchange(queues.sends, {}))
        enqueue_send(queues, sent, key.second);
    }
    const auto found = first_of(queues.sends, pattern);
    if (found == queues.sends.end()) {
      queues.receives.emplace(Key{pattern, age_++}, item);
      return std::nullopt;
    }
    const std::uint64_t age = found->first.second;
    const Sent sent = found->second;
    const auto patterns = patterns_of(sent.envelope);
    for (std::size_t index = 0; index < queues.patterns; ++index)
      queues.sends.erase({patterns[index], age});
    return sent.item;
  }

  [[nodiscard]] std::vector<Item> unmatched() const {
    std::vector<Item> items;
    for (const RankQueues& queues : queues_) {
      for (const auto& [key, item] : queues.receives) items.push_back(item);
      for (const auto& [key, sent] : queues.sends) {
        if (key.first == sent.envelope) items.push_back(sent.item);
      }
    }
    return items;
  }

 private:
  using Key = std::pair<Envelope, std::uint64_t>;  // with the arrival order
  struct Sent {
    Envelope envelope;
    Item item;
    bool is_reserved;
  };
  struct RankQueues {
    std::map<Key, Item> receives;
    std::map<Key, Sent> sends;
    std::size_t patterns = 1;  // queue entries for each send: 4 once a wildcard is seen
  };

  static auto first_of(auto& queue, Envelope envelope) {
    const auto found = queue.lower_bound({envelope, 0});
    return found != queue.end() && found->first.first == envelope ? found : queue.end();
  }

  static void enqueue_send(RankQueues& queues, const Sent& sent, std::uint64_t age) {
    const auto patterns = patterns_of(sent.envelope);
    for (std::size_t index = 0; index < (sent.is_reserved ? 1 : queues.patterns); ++index)
      queues.sends.emplace(Key{patterns[index], age}, sent);
  }

  std::vector<RankQueues> queues_;
  std::uint64_t age_ = 0;
};

}  // namespace collsim::drivers
