#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "algorithms/core/transport.hpp"
#include "models/base/units.hpp"

namespace collsim::drivers {

using ActionId = std::uint32_t;
constexpr ActionId no_action = UINT32_MAX;

// A completed action.
struct ActionRecord {
  detail::Action::Kind kind = detail::Action::unused;
  WorldRank rank{};
  WorldRank peer{};
  ActionId cause = no_action;       // the action that woke the poster; for a join, the branch
  std::uint64_t match_context = 0;  // with sender and receiver, the match key
  Bytes bytes = 0;
  Time posted{};
  Time ended{};

  [[nodiscard]] bool is_outgoing() const;
  [[nodiscard]] bool is_incoming() const;
};

// Keeps every action of a run, in the order posted.
class ActionTracer final : public detail::TraceHook {
 public:
  static constexpr std::size_t max_actions = 12'000'000;

  explicit ActionTracer(std::function<Time()> clock) : clock_(std::move(clock)) {}

  [[nodiscard]] std::vector<ActionRecord> take() { return std::move(actions_); }
  // The action must be in flight.
  [[nodiscard]] ActionId id_of(const detail::Action& action) const { return open_.at(&action); }
  // The action whose completion last woke the fiber.
  [[nodiscard]] ActionId waker_of(const detail::Fiber& fiber) const;

 private:
  void posted(const detail::Action& action, const detail::Fiber& by) override;
  void completed(const detail::Action& action, const detail::Fiber* woken) override;
  void forked(const detail::Fiber& branch, const detail::Fiber& parent) override;
  void joined(const detail::Fiber& branch, const detail::Action& join) override;

  std::function<Time()> clock_;
  std::vector<ActionRecord> actions_;
  std::unordered_map<const detail::Action*, ActionId> open_;
  std::unordered_map<const detail::Fiber*, ActionId> wakers_;
};

}  // namespace collsim::drivers
