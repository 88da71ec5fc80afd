#include "algorithms/core/collective_offload.hpp"

#include <array>

#include "models/base/errors.hpp"

namespace collsim::detail {

std::vector<Action*> OffloadMatcher::join(Action& action, const GroupCall& call, Group group) {
  const auto [entry, is_new] = open_.try_emplace(action.context, Meeting{call, &action, {}});
  Meeting& meeting = entry->second;
  if (call != meeting.call) {
    throw RunError(
        "asks for different offloads on one group:\n  rank {} asks at {} to {}\n  rank {} asks at "
        "{} to {}",
        number(meeting.first->rank), describe(meeting.first->where), describe(*meeting.first),
        number(action.rank), describe(action.where), describe(action));
  }
  meeting.actions.resize(static_cast<std::size_t>(group.size));
  meeting.actions[static_cast<std::size_t>(group.caller)] = &action;
  if (++meeting.present < group.size) return {};
  return std::move(open_.extract(entry).mapped().actions);
}

std::string_view name_of(Offload engine) {
  static constexpr std::array names{"SHARP", "hardware multicast", "NVLS", "CORE-Direct"};
  return names.at(static_cast<std::size_t>(engine));
}

}  // namespace collsim::detail
