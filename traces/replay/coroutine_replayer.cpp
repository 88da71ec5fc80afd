#include "traces/replay/coroutine_replayer.hpp"

#include <algorithm>

#include "models/base/errors.hpp"

namespace collsim::replay {

using drivers::PostedOp;

CoroutineReplayer::CoroutineReplayer(std::string name, ReplayContext context,
                                     std::vector<Group> groups)
    : context_(std::move(context)),
      groups_(std::move(groups)),
      name_(std::move(name)),
      ranks_(static_cast<std::size_t>(runtime_.rank_group(0).layout.ranks())),
      states_(context_.members.size()) {
  for (int rank = 0; rank < std::ssize(context_.members); ++rank)
    ranks_[static_cast<std::size_t>(in_world(rank))] = rank;
  for (const Group& group : groups_) {
    hosted_members_.push_back(static_cast<int>(std::ranges::count_if(
        group.members, [&](int rank) { return context_.backend->hosts(in_world(rank)); })));
  }
}

Outcome CoroutineReplayer::outcome() const {
  if (playing_ > 0) throw RunError("{} deadlocks:{}", name_, runtime_.describe_waits());
  return breakdown_.outcome();
}

void CoroutineReplayer::start_ranks() {
  for (int rank = 0; rank < std::ssize(context_.members); ++rank) {
    if (!context_.backend->hosts(in_world(rank))) continue;
    runtime_.spawn(in_world(rank), play_to_end(rank));
    ++playing_;
  }
}

Task CoroutineReplayer::play_to_end(int rank) {
  co_await play(rank);
  --playing_;
}

Request CoroutineReplayer::perform(int rank, const TraceOp& op) {
  return post(rank, state_of(rank).local_op = op, rank);
}

Request CoroutineReplayer::post(int rank, const TraceOp& op, int peer) {
  detail::Action& action = runtime_.prepare(detail::Action::pause, {});
  state_of(rank).awaited = &action;
  context_.backend->post({.op = &op,
                          .listener = this,
                          .rank = in_world(rank),
                          .peer = in_world(peer),
                          .weight = static_cast<std::uint32_t>(runtime_.running().weight)});
  return runtime_.request_for(action);
}

Task CoroutineReplayer::call(const Comm& comm, const CollectivePlan& plan, int rank) {
  runtime_.running().call_id = plan.selection.call_id;
  return collectives_.run(detail::Runtime::for_next_call(comm), &plan, rank);
}

// The iteration before a skip represents the skipped ones in all counts. Those after it would not
// do, because the members wake slightly out of step.
Task CoroutineReplayer::repeat(std::uint32_t group, int rank, int count,
                               std::function<Task(int)> iteration) {
  detail::Fiber& fiber = runtime_.running();
  detail::Loop loop{.group = runtime_.take_context(group, -1), .where = {}, .count = count};
  const drivers::LoopMembers members{hosted_members_[group],
                                     groups_[group].members.size() == context_.members.size()};
  for (; loop.index < count; ++loop.index) {
    const drivers::LoopSkip skip = context_.backend->skip_from(loop, members);
    const std::uint32_t weight = 1 + static_cast<std::uint32_t>(skip.iterations);
    fiber.weight = weight;
    breakdown_.set_weight(rank, weight);
    co_await iteration(loop.index);
    if (skip.iterations == 0) continue;
    fiber.weight = 1;
    breakdown_.set_weight(rank, 1);
    loop.index += skip.iterations;
    co_await perform(rank, {.amount = static_cast<std::uint64_t>(skip.duration.count()),
                            .kind = TraceOp::pause});
  }
}

void CoroutineReplayer::note_steps(std::uint64_t steps) const {
  context_.note_steps(steps * runtime_.running().weight *
                      static_cast<std::uint64_t>(context_.backend->copies()));
}

void CoroutineReplayer::started(const PostedOp& posted) {
  const int rank = rank_of(posted);
  // A pause only polls, so it is no activity of its own.
  if (posted.op->kind == TraceOp::pause) return;
  breakdown_.begin(rank, *posted.op);
  if (posted.op->kind == TraceOp::send) runtime_.complete(*state_of(rank).awaited);
}

void CoroutineReplayer::matched(const PostedOp& posted) {
  breakdown_.open(rank_of(posted), TimeBreakdown::moving);
}

void CoroutineReplayer::awaited_progress(const PostedOp& posted, Time span) {
  breakdown_.discount(rank_of(posted), span);
}

void CoroutineReplayer::finished(const PostedOp& posted) {
  const int rank = rank_of(posted);
  if (posted.op->kind != TraceOp::pause) breakdown_.end(rank, *posted.op);
  if (posted.op->kind != TraceOp::send) runtime_.complete(*state_of(rank).awaited);
}

}  // namespace collsim::replay
