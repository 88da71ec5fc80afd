#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "models/base/hash.hpp"
#include "sim/engine/flow.hpp"

namespace collsim::sim {

// Flows that have the same links and limit, and so always the same rate. The solver sees one flow,
// which ends when the first of them does. So a new rate costs the same however many they are.
class FlowBundle final : public Flow {
 public:
  // Equal for the flows of one bundle.
  static std::uint64_t key_of(const Flow& flow) {
    auto key = std::bit_cast<std::uint64_t>(flow.limit.bytes_per_second);
    for (const LinkUse& use : flow.links)
      key = hash_mix(
          key, std::uint64_t{std::bit_cast<std::uint32_t>(use.share)} << 32U | number(use.link));
    for (const Turn& turn : flow.turns) key = hash_mix(key, turn.key);
    return key;
  }

  void start_with(Flow& flow) {
    links = flow.links;
    turns = flow.turns;
    from = flow.from;
    to = flow.to;
    limit = flow.limit;
    bytes = flow.bytes;
    rate = 0;
    members = 1;
    member_shares.clear();
    for (const LinkUse& use : links) member_shares.push_back(use.share);
    queue_.assign(1, {flow.bytes, &flow});
  }

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(queue_.size()); }

  // Both `first_left` and the result are the bytes that the first member has still to send.
  double add(Flow& flow, double first_left) {
    queue_.push_back({queue_.front().finish - first_left + flow.bytes, &flow});
    std::ranges::push_heap(queue_, std::greater(), &Member::finish);
    return std::min(first_left, flow.bytes);
  }

  // Moves the first member, and any that end with it, to `ended`. Returns the bytes that the next
  // has still to send, or 0 if none is left.
  double take_ended(std::vector<Flow*>& ended) {
    constexpr double rounding = 1e-3;
    const double sent = queue_.front().finish;
    while (!queue_.empty() && queue_.front().finish <= sent + rounding) {
      ended.push_back(queue_.front().flow);
      std::ranges::pop_heap(queue_, std::greater(), &Member::finish);
      queue_.pop_back();
    }
    return queue_.empty() ? 0 : queue_.front().finish - sent;
  }

  void fire() override {}

  std::uint64_t key = 0;
  std::vector<float> member_shares;  // of each link

 private:
  struct Member {
    double finish;  // the bytes that a member from the bundle's start would have sent by then
    Flow* flow;
  };

  std::vector<Member> queue_;
};

}  // namespace collsim::sim
