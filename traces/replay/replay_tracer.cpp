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

void ReplayTracer::finished(int rank, const TraceOp& op) {
  if (!is_on_) return;
  auto [start, peer, before] = std::move(ops_.extract({rank, &op}).mapped());
  std::uint32_t activity = op.kind == TraceOp::send ? Activity::send : Activity::computation;
  if (op.kind == TraceOp::pause)
    activity = std::exchange(state_of(rank).next_pause, Activity::pause);
  if (op.kind == TraceOp::receive) {
    activity = Activity::receive;
    if (auto sent = paths_.take_send(peer, rank, op.tag); sent && sent->end > before.end)
      before = std::move(*sent);
  }
  if (activity == Activity::skipped) {
    paths_.extend_like(rank, state_of(rank).iteration_start, std::move(before), now(rank));
  } else {
    paths_.extend(rank, std::move(before), activity, now(rank));
  }
  keep({rank, activity, peer, op.kind <= TraceOp::receive ? op.amount : 0, start, now(rank)});
}

ReplayTracer::Call ReplayTracer::begin_call(int rank, const void* plan, int members) {
  const Call call{plan, calls_begun_[{plan, rank}]++, now(rank)};
  OpenCall& open = calls_.try_emplace({plan, call.number}, OpenCall{members}).first->second;
  if (call.start >= open.before.end) open.before = paths_.until(rank, call.start);
  return call;
}

void ReplayTracer::end_call(int rank, const Call& call, std::size_t row, Bytes bytes) {
  const auto open = calls_.find({call.plan, call.number});
  const auto activity = static_cast<std::uint32_t>(Activity::first_row + row);
  paths_.extend(rank, open->second.before, activity, now(rank));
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
  outcome.critical_path = paths_.until(last, outcome.finish()).parts;
}

}  // namespace collsim::replay
