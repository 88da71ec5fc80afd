#pragma once

#include <cstdint>
#include <vector>

#include "algorithms/core/action.hpp"

namespace collsim::detail {

// Messages with equal keys match first in, first out.
struct MatchKey {
  std::uint64_t context = 0;
  WorldRank from{};
  WorldRank to{};

  static MatchKey outgoing(const Action& action) { return {key(action), action.rank, action.peer}; }
  static MatchKey incoming(const Action& action) { return {key(action), action.peer, action.rank}; }
  bool operator==(const MatchKey&) const = default;

 private:
  // Contexts are hashes, so adding the match class makes a collision no more likely.
  static std::uint64_t key(const Action& action) {
    return action.context + static_cast<std::uint64_t>(action.match_class());
  }
};

// An intrusive queue for each key: items have `key` and `next_queued`. Nothing is allocated per
// item, and an empty queue takes no space.
template <class Item>
class Matcher {
 public:
  [[nodiscard]] Item* front(const MatchKey& key) const {
    Item* item = buckets_[index(key)].first;
    while (item != nullptr && item->key != key) item = item->next_queued;
    return item;
  }

  void push(Item& item) {
    if (++size_ > buckets_.size() / 2) grow();
    append(item);
  }

  void erase(Item& item) {
    Bucket& bucket = buckets_[index(item.key)];
    Item* previous = nullptr;
    for (Item* at = bucket.first; at != &item; at = at->next_queued) previous = at;
    (previous != nullptr ? previous->next_queued : bucket.first) = item.next_queued;
    if (bucket.last == &item) bucket.last = previous;
    --size_;
  }

  // Some item that is still queued, or null.
  [[nodiscard]] Item* any() const {
    for (const Bucket& bucket : buckets_) {
      if (bucket.first != nullptr) return bucket.first;
    }
    return nullptr;
  }

 private:
  struct Bucket {
    Item* first = nullptr;
    Item* last = nullptr;
  };

  [[nodiscard]] std::size_t index(const MatchKey& key) const {
    // In one step all ranks talk over one distance, so neighbouring ranks get neighbouring buckets.
    const auto to = static_cast<std::uint64_t>(key.to);
    const auto distance = to - static_cast<std::uint64_t>(key.from);
    const std::uint64_t scatter = ((key.context + distance) * 0x9e3779b97f4a7c15U) >> 32U;
    return (to + scatter) & (buckets_.size() - 1);
  }

  void append(Item& item) {
    Bucket& bucket = buckets_[index(item.key)];
    item.next_queued = nullptr;
    (bucket.last != nullptr ? bucket.last->next_queued : bucket.first) = &item;
    bucket.last = &item;
  }

  void grow() {
    const std::vector<Bucket> old =
        std::exchange(buckets_, std::vector<Bucket>(buckets_.size() * 2));
    for (const Bucket& bucket : old) {
      for (Item* item = bucket.first; item != nullptr;)
        append(*std::exchange(item, item->next_queued));
    }
  }

  std::vector<Bucket> buckets_ = std::vector<Bucket>(16);
  std::size_t size_ = 0;
};

}  // namespace collsim::detail
