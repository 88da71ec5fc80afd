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
}

Outcome CoroutineReplayer::outcome() const {
  if (playing_ > 0) throw RunError("{} deadlocks:{}", name_, runtime_.describe_waits());
  Outcome outcome = breakdown_.outcome();
  tracer_.add_to(outcome);
  return outcome;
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

Request CoroutineReplayer::delay_for(int rank, const CollectivePlan& plan, Time duration) {
  tracer_.name_next_pause(rank, static_cast<std::uint32_t>(Activity::first_row + plan.row));
  return perform(rank,
                 {.amount = static_cast<std::uint64_t>(duration.count()), .kind = TraceOp::pause});
}

Request CoroutineReplayer::post(int rank, const TraceOp& op, int peer) {
  detail::Action& action = runtime_.prepare(detail::Action::pause, {});
  state_of(rank).awaited.emplace_back(&op, &action);
  context_.backend->post({.op = &op,
                          .listener = this,
                          .rank = in_world(rank),
                          .peer = in_world(peer),
                          .weight = static_cast<std::uint32_t>(runtime_.running().weight)});
  return runtime_.request_for(action);
}

void CoroutineReplayer::complete(int rank, const TraceOp& op) {
  auto& awaited = state_of(rank).awaited;
  const auto entry = std::ranges::find(awaited, &op, [](const auto& each) { return each.first; });
  runtime_.complete(*entry->second);
  awaited.erase(entry);
}

Task CoroutineReplayer::call(const Comm& comm, const CollectivePlan& plan, int rank,
                             drivers::Recurrence recurrence) {
  runtime_.running().call_id = plan.selection.call_id;
  return collectives_.run(detail::Runtime::for_next_call(comm), &plan, rank, recurrence);
}

// The iteration before a skip represents the skipped ones in all counts. Those after it would not
// do, because the members wake slightly out of step.
Task CoroutineReplayer::repeat(std::uint32_t group, int rank, int count,
                               std::function<Task(int)> iteration) {
  detail::Fiber& fiber = runtime_.running();
  detail::Loop loop{.group = runtime_.take_context(group, -1), .where = {}, .count = count};
  const drivers::LoopMembers members{collectives_.hosted_members(group),
                                     groups_[group].members.size() == context_.members.size()};
  for (; loop.index < count; ++loop.index) {
    const drivers::LoopSkip skip = context_.backend->skip_from(loop, members);
    const std::uint32_t weight = 1 + static_cast<std::uint32_t>(skip.iterations);
    fiber.weight = weight;
    breakdown_.set_weight(rank, weight);
    if (skip.iterations > 0) tracer_.begin_iteration(rank);
    co_await iteration(loop.index);
    if (skip.iterations == 0) continue;
    fiber.weight = 1;
    breakdown_.set_weight(rank, 1);
    loop.index += skip.iterations;
    tracer_.name_next_pause(rank, Activity::skipped);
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
  const TraceOp& op = *posted.op;
  tracer_.started(rank, ranks_[static_cast<std::size_t>(posted.peer)], op);
  // A pause only polls, so it is no state of its own.
  if (op.kind == TraceOp::compute || (op.kind != TraceOp::pause && times_unmatched_)) {
    breakdown_.begin(rank, op);
  } else if (op.kind == TraceOp::send) {
    breakdown_.count_message(rank, op.amount);
  }
  if (op.kind == TraceOp::send) complete(rank, op);
}

void CoroutineReplayer::matched(const PostedOp& posted) {
  const int rank = rank_of(posted);
  if (!times_unmatched_) breakdown_.open(rank, TimeBreakdown::messaging);
  const Time time = breakdown_.open(rank, TimeBreakdown::moving);
  if (posted.op->kind == TraceOp::receive) state_of(rank).matches.at(posted.op->tag % 2) = time;
  tracer_.matched(rank, *posted.op);
}

void CoroutineReplayer::awaited_progress(const PostedOp& posted, Time span) {
  breakdown_.discount(rank_of(posted), span);
  tracer_.awaited_progress(rank_of(posted), span);
}

void CoroutineReplayer::finished(const PostedOp& posted) {
  const int rank = rank_of(posted);
  if (posted.op->kind != TraceOp::pause) breakdown_.end(rank, *posted.op);
  tracer_.finished(rank, *posted.op);
  if (posted.op->kind != TraceOp::send) complete(rank, *posted.op);
}

}  // namespace collsim::replay
