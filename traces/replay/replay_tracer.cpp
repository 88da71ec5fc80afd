#include "traces/replay/replay_tracer.hpp"

#include <algorithm>

namespace collsim::replay {
namespace {

using drivers::TraceOp;

// A viewer becomes slow beyond this.
constexpr std::size_t max_spans = 500'000;

}  // namespace

ReplayTracer::ReplayTracer(const ReplayContext& context)
    : context_(context), ranks_(is_on_ ? context.members.size() : 0) {}

void ReplayTracer::started(int rank, int peer, const TraceOp& op) {
  if (!is_on_) return;
  const OpenOp& open = ops_[{rank, &op}] = {now(rank), peer, paths_.until(rank, now(rank))};
  if (op.kind == TraceOp::send) paths_.add_send(rank, peer, op.tag, open.before);
}

// A send that is matched late has waited for its receiver.
void ReplayTracer::matched(int rank, const TraceOp& op) {
  if (!is_on_ || op.kind != TraceOp::send) return;
  const auto open = ops_.find({rank, &op});
  if (open == ops_.end()) return;
  if (const Path& receiver = paths_.latest(open->second.peer);
      receiver.end > open->second.start && receiver.end <= now(rank))
    open->second.before = receiver;
}

void ReplayTracer::awaited_progress(int rank, Time span) {
  if (is_on_) state_of(rank).stalls_messages = span > Time{};
}

// A message follows the latest of its send, its receive, and a computation that held up either.
void ReplayTracer::follow_cause(int rank, const TraceOp& op, OpenOp& open) {
  const auto follow = [&](const Path& path) {
    if (path.end > open.before.end && path.end <= now(rank)) open.before = path;
  };
  if (op.kind == TraceOp::receive)
    follow(paths_.take_send(open.peer, rank, op.tag).value_or(Path{}));
  follow(state_of(rank).stall);
  if (open.peer >= 0) follow(state_of(open.peer).stall);
}

void ReplayTracer::finished(int rank, const TraceOp& op) {
  if (!is_on_) return;
  OpenOp open = std::move(ops_.extract({rank, &op}).mapped());
  RankState& state = state_of(rank);
  constexpr std::array activities{Activity::send, Activity::receive, Activity::computation};
  const std::uint32_t activity = op.kind == TraceOp::pause
                                     ? std::exchange(state.next_pause, Activity::pause)
                                     : std::uint32_t{activities.at(op.kind)};
  const bool is_message = op.kind <= TraceOp::receive;
  if (is_message) follow_cause(rank, op, open);
  if (activity == Activity::skipped) {
    paths_.extend_like(rank, state.iteration_start, std::move(open.before), now(rank));
  } else {
    paths_.extend(rank, std::move(open.before), activity, now(rank));
  }
  if (op.kind == TraceOp::compute && std::exchange(state.stalls_messages, false)) {
    state.stall = paths_.latest(rank);
    for (OpenCall* call : state.open_calls) call->before = state.stall;
  }
  keep({rank, activity, open.peer, is_message ? op.amount : 0, open.start, now(rank)});
}

ReplayTracer::Call ReplayTracer::begin_call(int rank, const void* plan, int members) {
  const Call call{plan, calls_begun_[{plan, rank}]++, now(rank)};
  OpenCall& open = calls_.try_emplace({plan, call.number}, OpenCall{members}).first->second;
  if (call.start >= open.before.end) open.before = paths_.until(rank, call.start);
  state_of(rank).open_calls.push_back(&open);
  return call;
}

void ReplayTracer::end_call(int rank, const Call& call, std::size_t row, Bytes bytes) {
  const auto open = calls_.find({call.plan, call.number});
  const auto activity = static_cast<std::uint32_t>(Activity::first_row + row);
  paths_.extend(rank, open->second.before, activity, now(rank));
  std::erase(state_of(rank).open_calls, &open->second);
  if (--open->second.members_left == 0) calls_.erase(open);
  keep({rank, activity, 0, bytes, call.start, now(rank)});
}

void ReplayTracer::add_untraced(int rank, std::uint32_t activity) {
  if (is_on_) paths_.extend(rank, paths_.latest(rank), activity, now(rank));
}

void ReplayTracer::name_next_pause(int rank, std::uint32_t activity) {
  if (is_on_) state_of(rank).next_pause = activity;
}

void ReplayTracer::begin_iteration(int rank) {
  if (is_on_) state_of(rank).iteration_start = paths_.until(rank, now(rank));
}

// At the limit, every other rank is dropped. The spans of a last rank are then cut off.
void ReplayTracer::keep(const Span& span) {
  if (!context_.keeps_spans || span.end == span.start) return;
  if (state_of(span.rank).place < 0) state_of(span.rank).place = ranks_seen_++;
  const auto is_dropped = [&](const Span& each) {
    return state_of(each.rank).place % rank_stride_ != 0;
  };
  while (spans_.size() == max_spans && rank_stride_ < ranks_seen_) {
    rank_stride_ *= 2;
    std::erase_if(spans_, is_dropped);
  }
  if (is_dropped(span) || spans_.size() == max_spans) {
    lacks_spans_ = true;
  } else {
    spans_.push_back(span);
  }
}

void ReplayTracer::add_to(Outcome& outcome) const {
  outcome.spans = spans_;
  outcome.lacks_spans = lacks_spans_ || rank_stride_ > 1;
  if (!context_.finds_critical_path) return;
  int last = 0;
  for (int rank = 0; rank < std::ssize(ranks_); ++rank) {
    if (paths_.latest(rank).end > paths_.latest(last).end) last = rank;
  }
  Path path = paths_.until(last, outcome.finish());
  // A real clock moves on between the time breakdown's reading and this one.
  *std::ranges::max_element(path.parts) -= path.end - outcome.finish();
  outcome.critical_path = std::move(path.parts);
}

}  // namespace collsim::replay
