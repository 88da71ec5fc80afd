#include "traces/replay/time_breakdown.hpp"

#include <algorithm>

namespace collsim::replay {

TimeBreakdown::TimeBreakdown(const ReplayContext& context)
    : context_(context),
      accounts_(context.members.size()),
      messages_{"all", "send", "point-to-point", static_cast<int>(accounts_.size()),
                accounts_.size()} {}

Time TimeBreakdown::change(int rank, Activity activity, int by) {
  auto& [times, open] = accounts_[static_cast<std::size_t>(rank)];
  const Time now = context_.backend->now(context_.members[static_cast<std::size_t>(rank)]);
  const Time span = now - std::exchange(times.finish, now);
  if (open[computing] > 0) {
    times.computation += span;
    if (open[moving] + open[in_collective] > 0) times.overlapped += span;
  } else if (open[messaging] + open[in_collective] > 0 || open[pausing] == 0) {
    // With no activity open, the rank's core is busy with message overheads.
    times.exposed += span;
  }
  if (open[open[computing] > 0 ? moving : messaging] > 0) messages_.seconds += to_seconds(span);
  open[activity] += by;
  return now;
}

void TimeBreakdown::discount(int rank, Time span) {
  Account& account = accounts_[static_cast<std::size_t>(rank)];
  const Time before = account.times.overlapped;
  change(rank, computing, 0);
  span = std::min(span, account.times.overlapped - before);
  account.times.overlapped -= span;
  if (account.open[moving] > 0) messages_.seconds -= to_seconds(span);
}

std::size_t TimeBreakdown::find_row(const Row& names) {
  const auto key = [](const Row& row) {
    return std::tie(row.group, row.operation, row.algorithm, row.group_size);
  };
  const auto found = std::ranges::find(rows_, key(names), key);
  if (found != rows_.end()) return static_cast<std::size_t>(found - rows_.begin());
  rows_.push_back(names);
  return rows_.size() - 1;
}

Outcome TimeBreakdown::outcome() const {
  Outcome outcome{{}, rows_};
  outcome.rows.push_back(messages_);
  outcome.ranks.reserve(accounts_.size());
  for (const Account& account : accounts_) outcome.ranks.push_back(account.times);
  return outcome;
}

}  // namespace collsim::replay
