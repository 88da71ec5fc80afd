#include "traces/replay/time_breakdown.hpp"

#include <algorithm>
#include <numeric>

namespace collsim::replay {
namespace {

using drivers::TraceOp;

TimeBreakdown::State state_of(const TraceOp& op) {
  if (op.kind == TraceOp::compute) return TimeBreakdown::computing;
  return op.kind == TraceOp::pause ? TimeBreakdown::pausing : TimeBreakdown::messaging;
}

}  // namespace

TimeBreakdown::TimeBreakdown(const ReplayContext& context)
    : context_(context),
      accounts_(context.members.size()),
      messages_{"all", "send", "point-to-point", static_cast<int>(accounts_.size()),
                accounts_.size()} {}

Time TimeBreakdown::change(int rank, State state, int by) {
  auto& [times, open, weight] = account_of(rank);
  const Time now = context_.backend->now(context_.members[static_cast<std::size_t>(rank)]);
  const Time span = now - std::exchange(times.finish, now);
  if (open[computing] > 0) {
    times.computation += span * weight;
    // The sleep through the skipped iterations will count as exposed.
    times.exposed -= span * (weight - 1);
    if (open[moving] + open[in_collective] > 0) times.overlapped += span * weight;
  } else if (open[messaging] + open[in_collective] > 0 || open[pausing] == 0) {
    // With no state open, the rank's core is busy with message overheads.
    times.exposed += span;
  }
  if (open[open[computing] > 0 ? moving : messaging] > 0)
    messages_.seconds += to_seconds(span) * weight;
  open[state] += by;
  return now;
}

void TimeBreakdown::begin(int rank, const TraceOp& op) {
  open(rank, state_of(op));
  if (op.kind == TraceOp::send) count_message(rank, op.amount);
}

void TimeBreakdown::end(int rank, const TraceOp& op) {
  if (op.kind <= TraceOp::receive) close(rank, moving);
  close(rank, state_of(op));
}

void TimeBreakdown::set_weight(int rank, std::uint32_t weight) {
  if (weight == account_of(rank).weight) return;
  change(rank, computing, 0);
  account_of(rank).weight = weight;
}

void TimeBreakdown::discount(int rank, Time span) {
  Account& account = account_of(rank);
  const Time before = account.times.overlapped;
  change(rank, computing, 0);
  span = std::min(span * account.weight, account.times.overlapped - before);
  account.times.overlapped -= span;
  if (account.open[moving] > 0) messages_.seconds -= to_seconds(span);
}

void TimeBreakdown::add_exposed(int rank, Parallelism kind, Time start) {
  Account& account = account_of(rank);
  const Time now = context_.backend->now(context_.members[static_cast<std::size_t>(rank)]);
  account.times.exposed_by.at(static_cast<std::size_t>(kind)) +=
      std::max(now - start, Time{}) * account.weight;
}

void TimeBreakdown::count(Row& row, int rank, Bytes bytes) {
  row.calls += account_of(rank).weight;
  row.bytes += account_of(rank).weight * bytes;
}

// A folded run may not host a group's first member, so there every member counts the call.
void TimeBreakdown::count_call(int rank, int place, std::size_t row, Bytes bytes, Time span) {
  rows_[row].seconds += to_seconds(span) * account_of(rank).weight;
  if (place == 0 || context_.backend->copies() > 1) count(rows_[row], rank, bytes);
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
  const auto copies = static_cast<std::uint64_t>(context_.backend->copies());
  Outcome outcome{{}, rows_};
  outcome.rows.push_back(messages_);
  for (Row& row : outcome.rows) {
    const bool all_members_counted = copies > 1 && &row != &outcome.rows.back();
    const auto counted = static_cast<std::uint64_t>(all_members_counted ? row.group_size : 1);
    const std::uint64_t common = std::gcd(copies, counted);
    for (std::uint64_t* sum : {&row.calls, &row.bytes})
      *sum = *sum / (counted / common) * (copies / common);
    row.seconds *= static_cast<double>(copies);
  }
  outcome.ranks.reserve(accounts_.size());
  for (const WorldRank member : context_.members) {
    const auto simulated =
        std::ranges::lower_bound(context_.members, context_.backend->representative_of(member));
    RankTimes& times = outcome.ranks.emplace_back(
        accounts_[static_cast<std::size_t>(simulated - context_.members.begin())].times);
    // A weighted iteration may have computed slightly longer than those that it represents.
    times.computation += std::min(times.exposed, Time{});
    times.exposed = std::max(times.exposed, Time{});
  }
  return outcome;
}

}  // namespace collsim::replay
