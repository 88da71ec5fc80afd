#include "algorithms/core/collective_offload.hpp"

#include <array>

#include "models/base/errors.hpp"

namespace collsim::detail {

std::vector<Action*> OffloadMatcher::join(Action& action, const GroupCall& call, Group group,
                                          int copies) {
  const auto [entry, is_new] = open_.try_emplace(action.context, PendingCall{call, &action, {}});
  PendingCall& pending = entry->second;
  if (call != pending.call) {
    throw RunError(
        "asks for different offloads on one group:\n  rank {} asks at {} to {}\n  rank {} asks at "
        "{} to {}",
        number(pending.first->rank), describe(pending.first->where), describe(*pending.first),
        number(action.rank), describe(action.where), describe(action));
  }
  pending.actions.resize(static_cast<std::size_t>(group.size));
  pending.actions[static_cast<std::size_t>(group.caller)] = &action;
  if (++pending.present * copies < group.size) return {};
  std::erase(pending.actions, nullptr);
  return std::move(open_.extract(entry).mapped().actions);
}

std::string_view name_of(Offload engine) {
  static constexpr std::array names{"SHARP", "hardware multicast", "NVLS", "CORE-Direct"};
  return names.at(static_cast<std::size_t>(engine));
}

}  // namespace collsim::detail
