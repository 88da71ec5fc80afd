// Replays a graph by posting each step as soon as its dependencies are met.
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
        collectives_(context_, breakdown_, tracer_, graph.groups),
        wait_counts_(graph.ranks.size()),
        ranks_(static_cast<std::size_t>(backend_.runtime().rank_group(0).layout.ranks())) {
    for (const Collective& collective : graph.collectives)
      plans_.push_back(&collectives_.plan_for(collective));
    for (std::size_t rank = 0; rank < wait_counts_.size(); ++rank) {
      ranks_[static_cast<std::size_t>(context_.members[rank])] = static_cast<int>(rank);
      if (!backend_.hosts(context_.members[rank])) continue;
      wait_counts_[rank] = graph.ranks[rank]->wait_counts();
      steps_left_ += wait_counts_[rank].size();
      for (Step step = 0; step < wait_counts_[rank].size(); ++step) {
        if (wait_counts_[rank][step] == 0) ready_.emplace_back(static_cast<int>(rank), step);
      }
    }
    post_ready_steps();
  }

  [[nodiscard]] Outcome outcome() const override {
    std::vector<RankOp> unmatched;
    for (const PostedOp& posted : backend_.unmatched()) {
      if (posted.listener == this) unmatched.push_back({rank_of(posted), posted.op});
    }
    if (steps_left_ == 0 && unmatched.empty()) {
      Outcome outcome = breakdown_.outcome();
      tracer_.add_to(outcome);
      return outcome;
    }
    const std::string cause = deadlock_report(graph_, wait_counts_, unmatched);
    if (!cause.empty()) throw RunError("{}", cause);
    throw RunError("the trace deadlocks:{}", backend_.runtime().describe_waits());
  }

 private:
  [[nodiscard]] int rank_of(const PostedOp& posted) const {
    return ranks_[static_cast<std::size_t>(posted.rank)];
  }
  [[nodiscard]] const RankGraph& graph_of(int rank) const {
    return *graph_.ranks[static_cast<std::size_t>(rank)];
  }
  [[nodiscard]] bool needs_progress_calls() const override { return context_.needs_progress_calls; }

  void started(const PostedOp& posted) override {
    breakdown_.begin(rank_of(posted), *posted.op);
    tracer_.started(rank_of(posted), posted.op->peer, *posted.op);
    release(rank_of(posted), *posted.op, true);
  }

  void matched(const PostedOp& posted) override {
    breakdown_.open(rank_of(posted), TimeBreakdown::moving);
    tracer_.matched(rank_of(posted), *posted.op);
  }
  void awaited_progress(const PostedOp& posted, Time span) override {
    breakdown_.discount(rank_of(posted), span);
    tracer_.awaited_progress(rank_of(posted), span);
  }

  void finished(const PostedOp& posted) override {
    breakdown_.end(rank_of(posted), *posted.op);
    tracer_.finished(rank_of(posted), *posted.op);
    release(rank_of(posted), *posted.op, false);
  }

  void release(int rank, const TraceOp& op, bool is_start) {
    const RankGraph& graph = graph_of(rank);
    WaitCounts& wait_counts = wait_counts_[static_cast<std::size_t>(rank)];
    const auto step = static_cast<Step>(&op - graph.steps().data());
    if (!is_start) {
      wait_counts[step] = has_ended;
      --steps_left_;
      context_.note_steps();
    }
    for (const StepEvent dependent : graph.dependents(step)) {
      if (dependent.is_start() == is_start && --wait_counts[dependent.step()] == 0)
        ready_.emplace_back(rank, dependent.step());
    }
    post_ready_steps();
  }

  // A back end may complete an operation at once, so this loop avoids recursing down a long chain.
  void post_ready_steps() {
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
          plans_[op.amount]->selection.call_id;
    } else {
      backend_.post({&op, this, in_world(rank), in_world(op.peer), graph_.buffers_sends,
                     reserved_.contains({op.peer, rank, op.tag})});
    }
  }

  Task call(int rank, const TraceOp* op) {
    release(rank, *op, true);
    const Comm group = collectives_.comm(graph_.collectives[op->amount].group, rank);
    co_await collectives_.run(group.tagged(op->tag), plans_[op->amount], rank,
                              drivers::Recurrence::unknown);
    release(rank, *op, false);
  }

  const Graph& graph_;
  std::set<Graph::Address> reserved_ = graph_.reserved_messages();
  ReplayContext context_;
  drivers::ReplayBackend& backend_ = *context_.backend;
  TimeBreakdown breakdown_;
  ReplayTracer tracer_{context_};
  Collectives collectives_;
  std::vector<const Collectives::CollectivePlan*> plans_;
  std::vector<WaitCounts> wait_counts_;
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
