#include "algorithms/check/symbolic_run.hpp"

#include <deque>
#include <unordered_map>

#include "algorithms/check/check.hpp"
#include "algorithms/check/group_results.hpp"
#include "algorithms/check/loop_checker.hpp"
#include "algorithms/check/memory.hpp"
#include "algorithms/check/specification.hpp"
#include "algorithms/core/matcher.hpp"
#include "algorithms/core/operations.hpp"
#include "algorithms/patterns/pairing.hpp"
#include "models/base/errors.hpp"

namespace collsim::checking {
namespace {

using detail::Action;
using detail::MatchKey;

enum class Buffering : std::uint8_t { none, unlimited };

struct PostedAction {
  Action* action = nullptr;  // null once complete
  std::shared_ptr<Use> use;
  Snapshot data;  // a send's message, or a reducing receive's operand
  // Outgoing: the sender's clock. Incoming: the clock to merge when the action is awaited.
  VectorClock clock;
  std::shared_ptr<Use> put_write;  // ends when the put's signal is awaited
  std::uint32_t branch = 0;        // of a join
  int round = 0;                   // the fiber's round when posted; updated on delivery
  MatchKey key;
  PostedAction* next_queued = nullptr;
};

struct FiberState {
  VectorClock clock;
  int round = 0;
  // A joined branch happens wholly before its joiner, so the next fork can reuse its clock entry.
  // Reuse keeps clocks short in pipelines.
  std::vector<std::uint32_t> joined;
};

struct LastPost {
  const PostedAction* posted = nullptr;
  Epoch epoch;
};
// A key, and whether this is its sending end.
using MatchEnd = std::pair<MatchKey, bool>;
struct MatchEndHash {
  std::size_t operator()(const MatchEnd& end) const {
    const auto ranks = number(end.first.from) * 2 * max_checked_ranks + number(end.first.to);
    return end.first.context + static_cast<std::size_t>(ranks) * 2 + (end.second ? 1 : 0);
  }
};

class SymbolicRun final : detail::Wire,
                          detail::Executor,
                          detail::CollectiveOffload,
                          detail::OrderHook {
 public:
  SymbolicRun(const Variant& variant, const Job& job, const Layout& layout, Buffering buffering)
      : variant_(variant),
        job_(job),
        buffering_(buffering),
        runtime_(layout, *this, *this, this, this) {
    runtime_.set_loop_hook(&loop_checker_);
  }

  // False on a deadlock.
  bool play() {
    for (int rank = 0; rank < job_.ranks(); ++rank) {
      const WorldRank self{rank};
      const Call call = call_for(job_, rank, variant_.settings);
      if (has_input(job_, rank) && !call.input.empty()) {
        memory_.contents(self, call.input)
            .write(call.input, {{0, call.input.count(), Value::input_of(rank, 0)}}, std::nullopt);
      }
      const auto fiber = static_cast<std::uint32_t>(rank);
      runtime_.spawn(self, call_once(runtime_.world(self), call)).call_id = fiber;
      fibers_.emplace_back().clock.advance(fiber);
    }
    runtime_.run();
    return runtime_.finished();
  }

  void verify() {
    for (int rank = 0; rank < job_.ranks(); ++rank) {
      const Call call = call_for(job_, rank, variant_.settings);
      for (const Buffer& buffer : {call.input, call.output}) {
        memory_.return_to_caller(WorldRank{rank}, buffer, clock_of(rank));
      }
    }
    if (const PostedAction* left = outgoing_.any()) {
      throw RunError("leaves a signal behind:\n  {}, and that rank never waits for it",
                     describe_request(left->use->action));
    }
    for (int rank = 0; rank < job_.ranks(); ++rank) {
      const Buffer output = call_for(job_, rank, variant_.settings).output;
      verify_output(job_, rank, output, memory_.contents(WorldRank{rank}, output).read(output));
      if (job_.operation == Operation::barrier) verify_barrier(rank);
      if (job_.operation == Operation::pingpong) verify_round_trip(rank);
    }
  }

  void list_sends(SymbolicOutcome& outcome) const {
    for (const PostedAction& posted : posted_) {
      const Action& action = posted.use->action;
      if (action.kind != Action::send) continue;
      detail::Traffic& traffic = outcome.sends[{number(action.rank), number(action.peer)}];
      traffic = {traffic.messages + 1, traffic.payload_bytes + action.source.bytes()};
    }
  }

  [[nodiscard]] const detail::Runtime& runtime() const { return runtime_; }
  void list_into(std::vector<Delivery>& deliveries) { deliveries_ = &deliveries; }

 private:
  Task call_once(Comm comm, Call call) const { co_await variant_.algorithm->run(comm, call); }

  void verify_barrier(int rank) {
    for (int other = 0; other < job_.ranks(); ++other) {
      if (clock_of(rank).has_seen({static_cast<std::uint32_t>(other), 1})) continue;
      throw RunError("is not a barrier:\n  rank {} can leave before rank {} has entered", rank,
                     other);
    }
  }

  void verify_round_trip(int rank) {
    const Pairing pair(rank, job_.ranks());
    if (!pair.leads || job_.count == 0 ||
        clock_of(rank).has_seen(first_receipts_[WorldRank{pair.peer}]))
      return;
    throw RunError(
        "is not a round trip:\n  rank {} can finish before rank {} has received its data", rank,
        pair.peer);
  }

  const VectorClock& clock_of(int rank) { return fibers_[static_cast<std::size_t>(rank)].clock; }
  FiberState& current() { return fibers_[runtime_.running().call_id]; }

  PostedAction& post(Action& action) {
    if (posted_.size() > max_actions) {
      throw RunError("does not end:\n  after {} operations, {}", max_actions,
                     describe_request(action));
    }
    loop_checker_.record(action);
    action.call_id = static_cast<std::uint32_t>(posted_.size());
    PostedAction& posted = posted_.emplace_back();
    posted.action = &action;
    posted.round = current().round;
    posted.use = std::make_shared<Use>(Use{.action = action, .ended = {}});
    return posted;
  }

  void record_delivery(const PostedAction& posted, WorldRank from, WorldRank to,
                       const Snapshot& data) {
    if (deliveries_ != nullptr && !data.empty())
      deliveries_->push_back({posted.round, number(from), number(to), data});
  }

  void complete(PostedAction& posted) {
    if (posted.action != nullptr) runtime_.complete(*std::exchange(posted.action, nullptr));
  }

  Snapshot claim_and_read(WorldRank owner, const Buffer& buffer, const PostedAction& posted) {
    memory_.claim(owner, {buffer, false, posted.use}, current().clock);
    return memory_.read(owner, buffer, posted.use->action);
  }

  void claim_target(const PostedAction& posted) {
    const Action& action = posted.use->action;
    memory_.claim(action.rank, {action.target, true, posted.use}, current().clock);
  }

  // Call after claim_target. An operand may be the target itself, but may not straddle it.
  Snapshot read_operand(const Buffer& operand, const PostedAction& posted) {
    const Action& action = posted.use->action;
    if (operand == action.target) return memory_.read(action.rank, operand, action);
    if (overlap(operand, action.target)) {
      throw RunError("writes over what it is reading:\n  {}\n  That overlaps {}.",
                     describe_request(action), detail::describe(operand));
    }
    return claim_and_read(action.rank, operand, posted);
  }

  void write_target(WorldRank owner, const Action& action, const Snapshot& data) {
    memory_.contents(owner, action.target).write(action.target, data, action.where);
  }

  void require_right_op(const Action& action) const {
    if (action.op == job_.op) return;
    throw RunError("ignores the operator:\n  {} with {}, but the call asks for {}",
                   describe_request(action), name_of(action.op), name_of(job_.op));
  }

  // Matching is in order, so two posts with one key must be ordered under every timing.
  void require_order(const PostedAction& posted, const MatchKey& key, bool is_outgoing) {
    VectorClock& clock = current().clock;
    LastPost& last = last_posts_[{key, is_outgoing}];
    if (last.posted != nullptr && !clock.has_seen(last.epoch)) {
      throw RunError(
          "lets two branches race for one message:\n  {}\n  {}\n  Either could be first. Use the "
          "Comm that fork gives each branch.",
          describe_request(last.posted->use->action), describe_request(posted.use->action));
    }
    last = {&posted, clock.advance(runtime_.running().call_id)};
  }

  void match_or_queue(PostedAction& posted, const MatchKey& key, bool is_outgoing) {
    require_order(posted, key, is_outgoing);
    auto& others = is_outgoing ? incoming_ : outgoing_;
    posted.key = key;
    if (PostedAction* other = others.front(key)) {
      others.erase(*other);
      deliver(is_outgoing ? posted : *other, is_outgoing ? *other : posted);
    } else {
      (is_outgoing ? outgoing_ : incoming_).push(posted);
    }
  }

  void deliver(PostedAction& sender, PostedAction& receiver) {
    const Action& sent = sender.use->action;
    Action& received = *receiver.action;
    detail::require_same_shape(sent, received);
    if (sent.rail != received.rail && sent.match_class() == detail::MatchClass::data) {
      throw RunError("matches a send and a receive on different rails:\n  {}\n  {}",
                     describe_request(sent), describe_request(received));
    }
    const Snapshot message = std::move(sender.data);
    if (sent.kind == Action::send) {
      sender.round = std::max(sender.round, receiver.round) + 1;
      record_delivery(sender, sent.rank, received.rank, message);
    }
    receiver.round = std::max(sender.round, receiver.round);
    if (received.kind == Action::attach) received.target = sent.source;
    if (received.kind == Action::recv) write_target(received.rank, received, message);
    if (received.kind == Action::recv_reduce) {
      write_target(received.rank, received, reduced(receiver.data, message, received.where));
    }
    // The sender's clock stays unchanged, as another transport might have buffered the message.
    receiver.clock = std::exchange(sender.clock, {});
    receiver.put_write = sender.put_write;
    complete(sender);
    complete(receiver);
  }

  void send(Action& action) override {
    PostedAction& posted = post(action);
    if (action.kind == Action::send) {
      posted.data = claim_and_read(action.rank, action.source, posted);
    }
    posted.clock = current().clock;
    match_or_queue(posted, MatchKey::outgoing(action), true);
    if (buffering_ == Buffering::unlimited) complete(posted);
  }

  void receive(Action& action) override {
    PostedAction& posted = post(action);
    claim_target(posted);
    if (action.kind == Action::recv_reduce) {
      require_right_op(action);
      posted.data = read_operand(action.operand, posted);
    }
    match_or_queue(posted, MatchKey::incoming(action), false);
  }

  void put(Action& action) override {
    PostedAction& posted = post(action);
    const Snapshot data = claim_and_read(action.rank, action.source, posted);
    posted.put_write = std::make_shared<Use>(*posted.use);
    memory_.claim(action.peer, {action.target, true, posted.put_write}, current().clock);
    write_target(action.peer, action, data);
    ++posted.round;
    record_delivery(posted, action.rank, action.peer, data);
    posted.clock = current().clock;
    match_or_queue(posted, MatchKey::outgoing(action), true);
    complete(posted);
  }

  void get(Action& action) override {
    PostedAction& posted = post(action);
    claim_target(posted);
    const Snapshot data = claim_and_read(action.peer, action.source, posted);
    write_target(action.rank, action, data);
    ++posted.round;
    record_delivery(posted, action.peer, action.rank, data);
    complete(posted);
  }

  void allocate(WorldRank rank, const Buffer& scratch, Where where) override {
    memory_.allocate(rank, scratch, where);
  }

  void release(WorldRank rank, const Buffer& scratch) override {
    memory_.release(rank, scratch, current().clock);
  }

  void copy(Action& action) override {
    PostedAction& posted = post(action);
    claim_target(posted);
    write_target(action.rank, action, read_operand(action.source, posted));
    complete(posted);
  }

  void reduce(Action& action) override {
    PostedAction& posted = post(action);
    require_right_op(action);
    claim_target(posted);
    const Snapshot left = read_operand(action.source, posted);
    const Snapshot right = read_operand(action.operand, posted);
    write_target(action.rank, action, reduced(left, right, action.where));
    complete(posted);
  }

  // An NVLink domain holds two nodes here, so that groups within and across domains are checked.
  bool offers(Offload engine, detail::Group group) override {
    if (engine != Offload::nvls) return true;
    const Layout& layout = runtime_.consult_layout(0);
    for (int member = 1; member < group.size; ++member) {
      if (layout.node_of(group[member]) / 2 != layout.node_of(group[0]) / 2) return false;
    }
    return true;
  }

  void post(Action& action, const detail::GroupCall& call, detail::Group group) override {
    PostedAction& posted = post(action);
    if (call.pattern <= detail::GroupCall::reduce_scatter) require_right_op(action);
    claim_for_offload(memory_, posted.use, call, current().clock);
    posted.clock = current().clock;
    const std::vector<Action*> members = offload_matcher_.join(action, call, group);
    if (members.empty()) return;
    write_group_results(memory_, members, call);
    // On any hardware, a member is ordered only after the members whose data it receives.
    VectorClock known;
    int round = 0;
    for (const Action* member : members) {
      round = std::max(round, posted_[member->call_id].round + 1);
      if (call.pattern != detail::GroupCall::bcast || member->rank == member->peer)
        known.merge(posted_[member->call_id].clock);
    }
    for (const Action* member : members) {
      posted_[member->call_id].clock = known;
      posted_[member->call_id].round = round;
      if (deliveries_ != nullptr)
        record_delivery(posted_[member->call_id], member->rank, member->rank,
                        memory_.contents(member->rank, member->target).read(member->target));
      complete(posted_[member->call_id]);
    }
  }

  void forked(detail::Fiber& branch, Action& join) override {
    FiberState& parent = current();
    if (parent.joined.empty()) {
      branch.call_id = static_cast<std::uint32_t>(fibers_.size());
      fibers_.emplace_back();
    } else {
      branch.call_id = parent.joined.back();
      parent.joined.pop_back();
    }
    fibers_[branch.call_id].clock = parent.clock;
    fibers_[branch.call_id].round = parent.round;
    post(join).branch = branch.call_id;
  }

  void awaited(const Action& action) override {
    PostedAction& posted = posted_[action.call_id];
    FiberState& fiber = current();
    const Epoch now = fiber.clock.advance(runtime_.running().call_id);
    posted.use->ended = now;
    fiber.round = std::max(
        fiber.round, action.kind == Action::join ? fibers_[posted.branch].round : posted.round);
    const bool took_data = action.kind == Action::wait_signal || action.kind == Action::recv ||
                           action.kind == Action::get;
    if (took_data && job_.operation == Operation::pingpong)
      first_receipts_.try_emplace(action.rank, now);
    switch (action.kind) {
      case Action::join:
        fiber.clock.merge(fibers_[posted.branch].clock);
        fiber.joined.push_back(posted.branch);
        break;
      case Action::wait_signal:
        posted.put_write->ended = now;
        [[fallthrough]];
      case Action::recv:
      case Action::recv_reduce:
      case Action::attach:
      case Action::offload:
        fiber.clock.merge(std::exchange(posted.clock, {}));
        break;
      default:
        break;
    }
  }

  static constexpr std::size_t max_actions = 8'000'000;

  const Variant& variant_;
  const Job& job_;
  Buffering buffering_;
  SymbolicMemory memory_;
  std::deque<PostedAction> posted_;
  std::deque<FiberState> fibers_;
  detail::Matcher<PostedAction> outgoing_;
  detail::Matcher<PostedAction> incoming_;
  std::unordered_map<MatchEnd, LastPost, MatchEndHash> last_posts_;
  std::map<WorldRank, Epoch> first_receipts_;
  detail::OffloadMatcher offload_matcher_;
  std::vector<Delivery>* deliveries_ = nullptr;
  detail::Runtime runtime_;
  LoopChecker loop_checker_{runtime_};
};

bool ends_if_buffered(const Variant& variant, const Job& job, const Layout& layout) {
  try {
    SymbolicRun run(variant, job, layout, Buffering::unlimited);
    if (!run.play()) return false;
    run.verify();
    return true;
  } catch (const RunError&) {
    return false;
  }
}

}  // namespace

std::vector<Delivery> list_deliveries(const Variant& variant, const Job& job,
                                      const Layout& layout) {
  std::vector<Delivery> deliveries;
  SymbolicRun run(variant, job, layout, Buffering::none);
  run.list_into(deliveries);
  run.play();
  return deliveries;
}

SymbolicOutcome run_symbolically(const Variant& variant, const Job& job, const Layout& layout,
                                 bool lists_sends) {
  try {
    SymbolicRun run(variant, job, layout, Buffering::none);
    if (!run.play()) {
      const std::string waits = run.runtime().describe_waits();
      if (!ends_if_buffered(variant, job, layout)) throw RunError("deadlocks:{}", waits);
      throw RunError(
          "deadlocks unless sends are buffered:{}\n  Use sendrecv, or post the receive first.",
          waits);
    }
    run.verify();
    SymbolicOutcome outcome{run.runtime().traffic(), run.runtime().layout_mattered()};
    if (lists_sends) run.list_sends(outcome);
    return outcome;
  } catch (const std::exception& fault) {
    throw report_fault(variant, job, layout, fault);
  }
}

}  // namespace collsim::checking
