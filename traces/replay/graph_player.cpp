// Posts each step once all that it waits for has come to pass.
#include "models/units/errors.hpp"
#include "traces/replay/collectives.hpp"
#include "traces/replay/post_mortem.hpp"

namespace collsim::replay {
namespace {

using drivers::Posting;

class GraphPlayer final : public Player, drivers::Listener {
 public:
  GraphPlayer(const Graph& graph, Casting casting)
      : graph_(graph),
        casting_(std::move(casting)),
        ledger_(casting_),
        collectives_(casting_, ledger_, graph.groups),
        needs_(graph.ranks.size()),
        ranks_(static_cast<std::size_t>(stage_.runtime().roster(0).layout.ranks())) {
    for (const Collective& collective : graph.collectives)
      bookings_.push_back(&collectives_.book(collective));
    for (std::size_t rank = 0; rank < needs_.size(); ++rank) {
      ranks_[static_cast<std::size_t>(casting_.members[rank])] = static_cast<int>(rank);
      if (!stage_.hosts(casting_.members[rank])) continue;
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
    for (const Posting& posting : stage_.unmatched()) {
      if (posting.listener == this) unmatched.push_back({rank_of(posting), posting.errand});
    }
    if (steps_left_ == 0 && unmatched.empty()) return ledger_.outcome();
    const std::string cause = post_mortem(graph_, needs_, unmatched);
    if (!cause.empty()) throw RunError("{}", cause);
    throw RunError("the trace deadlocks:{}", stage_.runtime().describe_waits());
  }

 private:
  [[nodiscard]] int rank_of(const Posting& posting) const {
    return ranks_[static_cast<std::size_t>(posting.rank)];
  }
  [[nodiscard]] const RankGraph& graph_of(int rank) const {
    return *graph_.ranks[static_cast<std::size_t>(rank)];
  }
  static Ledger::Activity activity_of(const Errand& errand) {
    if (errand.kind == Errand::compute) return Ledger::computing;
    return errand.kind == Errand::pause ? Ledger::pausing : Ledger::messaging;
  }

  [[nodiscard]] bool needs_calls() const override { return casting_.needs_calls; }

  void started(const Posting& posting) override {
    const Errand& errand = *posting.errand;
    ledger_.open(rank_of(posting), activity_of(errand));
    if (errand.kind == Errand::send) ledger_.count_message(errand.amount);
    release(rank_of(posting), errand, true);
  }

  void moves(const Posting& posting) override { ledger_.open(rank_of(posting), Ledger::moving); }
  void was_quiet(const Posting& posting, Time span) override {
    ledger_.discount(rank_of(posting), span);
  }

  void finished(const Posting& posting) override {
    if (posting.errand->kind <= Errand::receive) ledger_.close(rank_of(posting), Ledger::moving);
    ledger_.close(rank_of(posting), activity_of(*posting.errand));
    release(rank_of(posting), *posting.errand, false);
  }

  void release(int rank, const Errand& errand, bool is_start) {
    const RankGraph& graph = graph_of(rank);
    Needs& needs = needs_[static_cast<std::size_t>(rank)];
    const auto step = static_cast<Step>(&errand - graph.steps().data());
    if (!is_start) {
      needs[step] = has_ended;
      --steps_left_;
      casting_.note_step();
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
    const Errand& errand = graph_of(rank).steps()[step];
    const auto in_world = [&](int own) {
      return own < 0 ? WorldRank{own} : casting_.members[static_cast<std::size_t>(own)];
    };
    if (errand.kind == Errand::collective) {
      stage_.runtime().spawn(in_world(rank), call(rank, &errand)).ticket =
          bookings_[errand.amount]->plan.ticket;
    } else {
      stage_.post({&errand, this, in_world(rank), in_world(errand.peer), graph_.buffers_sends,
                   reserved_.contains({errand.peer, rank, errand.tag})});
    }
  }

  Task call(int rank, const Errand* errand) {
    release(rank, *errand, true);
    const Comm group = collectives_.comm(graph_.collectives[errand->amount].group, rank);
    co_await collectives_.run(group.tagged(errand->tag), bookings_[errand->amount], rank);
    release(rank, *errand, false);
  }

  const Graph& graph_;
  std::set<Graph::Address> reserved_ = graph_.reserved_messages();
  Casting casting_;
  drivers::Stage& stage_ = *casting_.stage;
  Ledger ledger_;
  Collectives collectives_;
  std::vector<const Collectives::Booking*> bookings_;
  std::vector<Needs> needs_;
  std::vector<int> ranks_;  // by world rank
  std::uint64_t steps_left_ = 0;
  std::deque<std::pair<int, Step>> ready_;
  bool is_posting_ = false;
};

}  // namespace

std::unique_ptr<Player> Graph::cast(Casting casting) const {
  return std::make_unique<GraphPlayer>(*this, std::move(casting));
}

}  // namespace collsim::replay
