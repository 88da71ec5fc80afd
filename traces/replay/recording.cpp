#include "traces/replay/recording.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "traces/replay/program.hpp"

namespace collsim::replay {
namespace {

using detail::Action;

// A back end that completes each action at once, and records what the algorithm then waits for. A
// fiber's call_id is an index into positions_, and an action's call_id is its step.
class Recorder final : detail::Wire, detail::Executor, detail::OrderHook {
 public:
  Recorder(const Layout& layout, const detail::MachineSummary& machine)
      : machine_(machine),
        programs_(static_cast<std::size_t>(layout.ranks())),
        runtime_(layout, *this, *this, nullptr, this) {}

  std::vector<Program> record(const Variant& variant, const Job& job) && {
    for (int rank = 0; rank < job.ranks(); ++rank) {
      const Comm world = runtime_.world(WorldRank{rank});
      runtime_.spawn(WorldRank{rank}, variant(world, call_for(job, rank, variant.settings)))
          .call_id = new_position({});
    }
    runtime_.run();
    if (!runtime_.finished()) throw RunError("deadlocks:{}", runtime_.describe_waits());
    return std::move(programs_);
  }

 private:
  static constexpr std::uint32_t no_step = UINT32_MAX;
  static constexpr std::uint64_t max_operations = 100'000'000;

  // Matches memory handles and puts, whose receivers need to know what was sent.
  struct MatchQueue {
    std::deque<Buffer> sent;
    std::deque<std::pair<Action*, Step>> waiting;
  };

  std::uint32_t new_position(Program::Position position) {
    positions_.push_back(std::move(position));
    return static_cast<std::uint32_t>(positions_.size() - 1);
  }
  Program& program_of(WorldRank rank) { return programs_[static_cast<std::size_t>(rank)]; }

  Step add(WorldRank rank, const TraceOp& op, Program::Position& position) {
    if (++operations_ > max_operations)
      throw InputError("the schedule passes the limit of {} operations.", max_operations);
    Program& program = program_of(rank);
    std::swap(program.position(), position);
    const Step step = program.start(op);
    std::swap(program.position(), position);
    return step;
  }
  Step add_in_order(const TraceOp& op) {
    return add(runtime_.running().rank, op, positions_[runtime_.running().call_id]);
  }
  Step add_detached(WorldRank rank, const TraceOp& op, Program::Position after = {}) {
    return add(rank, op, after);
  }

  std::uint64_t tag_of(const Action& action) {
    return tags_
        .try_emplace(action.context + static_cast<std::uint64_t>(action.match_class()),
                     tags_.size())
        .first->second;
  }
  static TraceOp message(TraceOp::Kind kind, WorldRank peer, std::uint64_t tag, Bytes bytes) {
    return {.amount = bytes, .tag = tag, .peer = number(peer), .kind = kind};
  }
  static TraceOp work(const Action& action, double seconds_per_byte) {
    const double nanoseconds =
        std::round(static_cast<double>(action.target.bytes()) * seconds_per_byte * 1e9);
    return {.amount = static_cast<std::uint64_t>(nanoseconds) * 1000, .kind = TraceOp::compute};
  }

  void send(Action& action) override {
    const std::uint64_t tag = tag_of(action);
    action.call_id =
        add_in_order(message(TraceOp::send, action.peer, tag,
                             action.kind == Action::expose ? 0 : action.source.bytes()));
    if (action.kind != Action::send) {
      MatchQueue& queue = matches_[{action.rank, action.peer, tag}];
      queue.sent.push_back(action.source);
      match(queue, action.peer);
    }
    runtime_.complete(action);
  }
  void put(Action& action) override { send(action); }

  void receive(Action& action) override {
    const std::uint64_t tag = tag_of(action);
    const TraceOp op = message(TraceOp::receive, action.peer, tag,
                               action.kind == Action::wait_signal ? 0 : action.target.bytes());
    // A put never waits for its target, so that receive is there from the start.
    action.call_id =
        action.kind == Action::wait_signal ? add_detached(action.rank, op) : add_in_order(op);
    if (action.match_class() != detail::MatchClass::data) {
      MatchQueue& queue = matches_[{action.peer, action.rank, tag}];
      queue.waiting.emplace_back(&action, action.call_id);
      match(queue, action.rank);
      return;
    }
    if (const TraceOp sum = work(action, machine_.gamma);
        action.kind == Action::recv_reduce && sum.amount > 0)
      action.call_id = add_detached(action.rank, sum, {StepEvent::end_of(action.call_id)});
    runtime_.complete(action);
  }

  void match(MatchQueue& queue, WorldRank receiver) {
    if (queue.sent.empty() || queue.waiting.empty()) return;
    const auto [action, step] = queue.waiting.front();
    action->target = queue.sent.front();
    if (action->kind == Action::wait_signal)
      program_of(receiver).step(step).amount = action->target.bytes();
    queue.sent.pop_front();
    queue.waiting.pop_front();
    runtime_.complete(*action);
  }

  // An empty request, and a reply that depends on nothing else.
  void get(Action& action) override {
    const std::uint64_t tag = tags_.try_emplace(~operations_, tags_.size()).first->second;
    const Bytes bytes = action.target.bytes();
    add_in_order(message(TraceOp::send, action.peer, tag, 0));
    const Step asked = add_detached(action.peer, message(TraceOp::receive, action.rank, tag, 0));
    add_detached(action.peer, message(TraceOp::send, action.rank, tag, bytes),
                 {StepEvent::end_of(asked)});
    action.call_id = add_in_order(message(TraceOp::receive, action.peer, tag, bytes));
    runtime_.complete(action);
  }

  void allocate(WorldRank /*rank*/, const Buffer& /*scratch*/, Where /*where*/) override {}
  void release(WorldRank /*rank*/, const Buffer& /*scratch*/) override {}
  void copy(Action& action) override { compute(action, work(action, machine_.copy)); }
  void reduce(Action& action) override { compute(action, work(action, machine_.gamma)); }
  void compute(Action& action, const TraceOp& op) {
    action.call_id = op.amount > 0 ? add_in_order(op) : no_step;
    runtime_.complete(action);
  }

  void forked(detail::Fiber& branch, Action& join) override {
    branch.call_id = join.call_id = new_position(positions_[runtime_.running().call_id]);
  }

  void awaited(const Action& action) override {
    Program::Position& position = positions_[runtime_.running().call_id];
    if (action.kind == Action::join) {
      std::ranges::copy(std::exchange(positions_[action.call_id], {}),
                        std::back_inserter(position));
      std::ranges::sort(position);
      position.erase(std::ranges::unique(position).begin(), position.end());
    } else if (action.call_id != no_step) {
      Program& program = program_of(action.rank);
      std::swap(program.position(), position);
      program.wait(action.call_id);
      std::swap(program.position(), position);
    }
  }

  const detail::MachineSummary& machine_;
  std::vector<Program> programs_;
  std::vector<Program::Position> positions_;
  std::map<std::uint64_t, std::uint64_t> tags_;  // by context
  std::map<std::tuple<WorldRank, WorldRank, std::uint64_t>, MatchQueue> matches_;
  std::uint64_t operations_ = 0;
  detail::Runtime runtime_;
};

}  // namespace

Graph record_call(const Variant& variant, const Job& job, const Layout& layout,
                  const detail::MachineSummary& machine) {
  Graph graph;
  try {
    for (Program& program : Recorder(layout, machine).record(variant, job))
      graph.ranks.push_back(std::move(program).finish(static_cast<int>(graph.ranks.size()), {}));
  } catch (const RunError& fault) {
    throw report_fault(variant, job, layout, fault);
  }
  return graph;
}

}  // namespace collsim::replay
