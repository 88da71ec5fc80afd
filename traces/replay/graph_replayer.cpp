// Posts each step once all that it waits for has come to pass.
#include "models/base/errors.hpp"
#include "traces/replay/collectives.hpp"
#include "traces/replay/deadlock_report.hpp"

namespace collsim::replay {
namespace {

using drivers::PostedOp;

class GraphReplayer final : public Replayer, drivers::Listener {
 public:
  GraphReplayer(const Graph& graph, ReplayContext context)
      : graph_(graph),
        context_(std::move(context)),
        breakdown_(context_),
        collectives_(context_, breakdown_, graph.groups),
        needs_(graph.ranks.size()),
        ranks_(static_cast<std::size_t>(backend_.runtime().rank_group(0).layout.ranks())) {
    for (const Collective& collective : graph.collectives)
      bookings_.push_back(&collectives_.book(collective));
    for (std::size_t rank = 0; rank < needs_.size(); ++rank) {
      ranks_[static_cast<std::size_t>(context_.members[rank])] = static_cast<int>(rank);
      if (!backend_.hosts(context_.members[rank])) continue;
      needs_[rank] = graph.ranks[rank]->needs();
      steps_left_ += needs_[rank].size();
      for (Step step = 0; step < needs_[rank].size(); ++step) {
        if (needs_[rank][step] == 0) ready_.emplace_back(static_cast<int>(rank), step);
      }
    }
    post_the_ready();
  }

  [[nodiscard]] Outcome outcome() const override {
    std::vector<Waiter> unmatched;
    for (const PostedOp& posting : backend_.unmatched()) {
      if (posting.listener == this) unmatched.push_back({rank_of(posting), posting.op});
    }
    if (steps_left_ == 0 && unmatched.empty()) return breakdown_.outcome();
    const std::string cause = deadlock_report(graph_, needs_, unmatched);
    if (!cause.empty()) throw RunError("{}", cause);
    throw RunError("the trace deadlocks:{}", backend_.runtime().describe_waits());
  }

 private:
  [[nodiscard]] int rank_of(const PostedOp& posting) const {
    return ranks_[static_cast<std::size_t>(posting.rank)];
  }
  [[nodiscard]] const RankGraph& graph_of(int rank) const {
    return *graph_.ranks[static_cast<std::size_t>(rank)];
  }
  static TimeBreakdown::Activity activity_of(const TraceOp& op) {
    if (op.kind == TraceOp::compute) return TimeBreakdown::computing;
    return op.kind == TraceOp::pause ? TimeBreakdown::pausing : TimeBreakdown::messaging;
  }

  [[nodiscard]] bool needs_calls() const override { return context_.needs_calls; }

  void started(const PostedOp& posting) override {
    const TraceOp& op = *posting.op;
    breakdown_.open(rank_of(posting), activity_of(op));
    if (op.kind == TraceOp::send) breakdown_.count_message(op.amount);
    release(rank_of(posting), op, true);
  }

  void moves(const PostedOp& posting) override {
    breakdown_.open(rank_of(posting), TimeBreakdown::moving);
  }
  void was_quiet(const PostedOp& posting, Time span) override {
    breakdown_.discount(rank_of(posting), span);
  }

  void finished(const PostedOp& posting) override {
    if (posting.op->kind <= TraceOp::receive)
      breakdown_.close(rank_of(posting), TimeBreakdown::moving);
    breakdown_.close(rank_of(posting), activity_of(*posting.op));
    release(rank_of(posting), *posting.op, false);
  }

  void release(int rank, const TraceOp& op, bool is_start) {
    const RankGraph& graph = graph_of(rank);
    Needs& needs = needs_[static_cast<std::size_t>(rank)];
    const auto step = static_cast<Step>(&op - graph.steps().data());
    if (!is_start) {
      needs[step] = has_ended;
      --steps_left_;
      context_.note_step();
    }
    for (const Moment follower : graph.followers(step)) {
      if (follower.is_start() == is_start && --needs[follower.step()] == 0)
        ready_.emplace_back(rank, follower.step());
    }
    post_the_ready();
  }

  // A stage may report back at once, so a long chain would otherwise be as deep on the stack.
  void post_the_ready() {
    if (std::exchange(is_posting_, true)) return;
    for (; !ready_.empty(); ready_.pop_front()) post(ready_.front().first, ready_.front().second);
    is_posting_ = false;
  }

  void post(int rank, Step step) {
    const TraceOp& op = graph_of(rank).steps()[step];
    const auto in_world = [&](int own) {
      return own < 0 ? WorldRank{own} : context_.members[static_cast<std::size_t>(own)];
    };
    if (op.kind == TraceOp::collective) {
      backend_.runtime().spawn(in_world(rank), call(rank, &op)).call_id =
          bookings_[op.amount]->plan.call_id;
    } else {
      backend_.post({&op, this, in_world(rank), in_world(op.peer), graph_.buffers_sends,
                     reserved_.contains({op.peer, rank, op.tag})});
    }
  }

  Task call(int rank, const TraceOp* op) {
    release(rank, *op, true);
    const Comm group = collectives_.comm(graph_.collectives[op->amount].group, rank);
    co_await collectives_.run(group.tagged(op->tag), bookings_[op->amount], rank);
    release(rank, *op, false);
  }

  const Graph& graph_;
  std::set<Graph::Address> reserved_ = graph_.reserved_messages();
  ReplayContext context_;
  drivers::ReplayBackend& backend_ = *context_.backend;
  TimeBreakdown breakdown_;
  Collectives collectives_;
  std::vector<const Collectives::Booking*> bookings_;
  std::vector<Needs> needs_;
  std::vector<int> ranks_;  // by world rank
  std::uint64_t steps_left_ = 0;
  std::deque<std::pair<int, Step>> ready_;
  bool is_posting_ = false;
};

}  // namespace

std::unique_ptr<Replayer> Graph::start(ReplayContext context) const {
  return std::make_unique<GraphReplayer>(*this, std::move(context));
}

}  // namespace collsim::replay
