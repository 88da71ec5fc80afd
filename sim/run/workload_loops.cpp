#include "sim/run/workload_loops.hpp"

#include <cmath>

#include "models/fabric/params.hpp"
#include "sim/run/settling.hpp"

namespace collsim::sim {
namespace {

// Ranks that exchange messages often alternate between two paces.
constexpr int shortest_window = 2;
constexpr int max_skipped_per_steady_iteration = 8;
// Ranks outside a loop would miss its traffic, so each member must send less than this.
constexpr double max_share_of_cable = 0.1;

}  // namespace

WorkloadLoops::WorkloadLoops(Simulator& simulator)
    : simulator_(simulator), min_window_(noise_window(simulator.rank_map().system())) {}

drivers::LoopSkip WorkloadLoops::skip_from(detail::Loop& loop, drivers::LoopMembers members) {
  if (loop.index == 0) {
    RunningLoop& entered = loops_[loop.group];
    loop.shared = &entered;
    loop.member = static_cast<std::uint32_t>(entered.members.size());
    entered.members.emplace_back();
  }
  RunningLoop& shared = *static_cast<RunningLoop*>(loop.shared);
  Member& member = shared.members[loop.member];
  shared.reached = std::max(shared.reached, loop.index);
  if (loop.index + 1 == loop.count) {
    if (++shared.gone == members.hosted) loops_.erase(loop.group);
    return {};
  }
  if (loop.index == 0 || loop.index < shared.skip_at) return {};
  if (loop.index == shared.skip_at) {
    const double duration = shared.skip_count * member.period;
    if (duration > static_cast<double>((time_horizon - simulator_.now()).count()))
      throw_past_horizon();
    member.window = 0;
    return {shared.skip_count, Time{std::llround(duration)}};
  }
  if (member.window == 0 || member.changes != simulator_.flows().changes_applied()) {
    start_measuring(shared, member, loop.index);
  } else if (loop.index == member.index + member.window) {
    measure(shared, member, loop.index);
    if (shared.settled == members.hosted && may_skip(shared, loop.count, members.are_all_ranks))
      plan_skip(shared, loop.count);
  }
  return {};
}

void WorkloadLoops::start_measuring(RunningLoop& shared, Member& member, int index) {
  if (member.is_settled()) --shared.settled;
  member.index = member.measured_from = index;
  member.time = simulator_.now();
  member.bytes_sent = simulator_.transport().runtime().running().bytes_sent;
  member.window = shortest_window;
  member.changes = simulator_.flows().changes_applied();
  member.agreements = -1;
}

// The windows grow with the iterations measured, so a pace that holds only on average is caught
// too.
void WorkloadLoops::measure(RunningLoop& shared, Member& member, int index) {
  const Time span = simulator_.now() - member.time;
  const double period = static_cast<double>(span.count()) / member.window;
  if (member.is_settled()) --shared.settled;
  if (span >= min_window_ && periods_agree(member.period, period)) {
    ++member.agreements;
  } else {
    member.agreements = 0;
    member.steady_since = member.index;
  }
  if (member.is_settled()) ++shared.settled;
  const std::uint64_t bytes_sent = simulator_.transport().runtime().running().bytes_sent;
  member.send_rate = {
      static_cast<double>(bytes_sent - std::exchange(member.bytes_sent, bytes_sent)) /
      to_seconds(std::max(span, Time{1}))};
  member.period = period;
  member.index = index;
  member.time = simulator_.now();
  if (index - member.measured_from >= 4 * member.window) member.window *= 2;
}

bool WorkloadLoops::may_skip(const RunningLoop& shared, int count, bool has_all_ranks) const {
  const RankMap& rank_map = simulator_.rank_map();
  double actions = static_cast<double>(simulator_.transport().runtime().actions_posted().front()) *
                   rank_map.symmetry().copies();
  if (has_all_ranks) actions *= 1.0 * count / shared.reached;
  if (actions < static_cast<double>(rank_map.point().shortcuts.min_actions) ||
      simulator_.nic().depends_on_history())
    return false;
  const Bandwidth light = rank_map.system().get(param::link_bandwidth) * max_share_of_cable;
  return has_all_ranks || std::ranges::all_of(shared.members, [&](const Member& member) {
           return member.send_rate <= light;
         });
}

void WorkloadLoops::plan_skip(RunningLoop& shared, int count) {
  const int first = shared.reached + 1;
  double most = count - drivers::LoopSkip::iterations_left - first;
  for (const Member& member : shared.members) {
    if (member.changes != simulator_.flows().changes_applied()) return;
    const auto until_change =
        static_cast<double>((simulator_.flows().next_change() - member.time).count());
    most =
        std::min({most, until_change / member.period - (first + 1 - member.index),
                  1.0 * max_skipped_per_steady_iteration * (member.index - member.steady_since)});
  }
  if (most < 1) return;
  shared.skip_at = first;
  shared.skip_count = static_cast<int>(most);
  shared.settled = 0;
  for (Member& member : shared.members) member.agreements = 0;
  has_skipped_ = true;
}

}  // namespace collsim::sim
