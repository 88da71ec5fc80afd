#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "algorithms/core/transport.hpp"
#include "models/units/units.hpp"

namespace collsim::drivers {

using DeedNumber = std::uint32_t;
constexpr DeedNumber no_deed = UINT32_MAX;

// An action, once it has ended.
struct Deed {
  detail::Action::Kind kind = detail::Action::unused;
  WorldRank rank{};
  WorldRank peer{};
  DeedNumber cause = no_deed;  // whose end let it be posted; of a join, let its branch end
  std::uint64_t channel = 0;   // messages match in order on this, their sender and their receiver
  Bytes bytes = 0;
  Time posted{};
  Time ended{};

  [[nodiscard]] bool is_outgoing() const;
  [[nodiscard]] bool is_incoming() const;
};

// Keeps every action of a run, in the order posted.
class Diary final : public detail::Witness {
 public:
  static constexpr std::size_t most_deeds = 12'000'000;

  explicit Diary(std::function<Time()> clock) : clock_(std::move(clock)) {}

  [[nodiscard]] std::vector<Deed> take() { return std::move(deeds_); }
  // Of one that is under way.
  [[nodiscard]] DeedNumber number_of(const detail::Action& action) const {
    return open_.at(&action);
  }
  // The last to have let it go on.
  [[nodiscard]] DeedNumber waker_of(const detail::Strand& strand) const;

 private:
  void posted(const detail::Action& action, const detail::Strand& by) override;
  void completed(const detail::Action& action, const detail::Strand* woken) override;
  void forked(const detail::Strand& branch, const detail::Strand& parent) override;
  void joined(const detail::Strand& branch, const detail::Action& join) override;

  std::function<Time()> clock_;
  std::vector<Deed> deeds_;
  std::unordered_map<const detail::Action*, DeedNumber> open_;
  std::unordered_map<const detail::Strand*, DeedNumber> wakers_;
};

}  // namespace collsim::drivers
