#include "sim/run/sim_replay.hpp"

#include <bit>
#include <unordered_map>

#include "algorithms/drivers/streams.hpp"
#include "algorithms/drivers/tag_matcher.hpp"
#include "sim/point/summary.hpp"
#include "sim/run/repeated_calls.hpp"
#include "sim/run/workload_loops.hpp"

namespace collsim::sim {
namespace {

using drivers::PostedOp;
using drivers::Selection;
using drivers::TraceOp;

class SimReplay final : public drivers::ReplayBackend {
 public:
  SimReplay(Point point, SimReplaySetup setup)
      : point_(std::move(point)),
        setup_(std::move(setup)),
        platform_(setup_.uses_simgrid ? std::make_unique<Platform>(*point_.machine) : nullptr),
        simulator_(point_, platform_.get()),
        matcher_(point_.job.ranks()),
        streams_(point_.job.ranks()) {
    if (setup_.folding)
      simulator_.flows().fold_links(setup_.folding->link_classes, setup_.folding->turn_classes);
    if (setup_.link_bytes == nullptr) return;
    setup_.link_bytes->assign(point_.machine->links(), 0);
    simulator_.flows().count_into(*setup_.link_bytes);
  }

  detail::Runtime& runtime() override { return transport_.runtime(); }
  [[nodiscard]] bool hosts(WorldRank rank) const override { return rank_map_.is_simulated(rank); }
  [[nodiscard]] int copies() const override { return point_.symmetry.copies(); }
  [[nodiscard]] WorldRank representative_of(WorldRank rank) const override {
    return point_.symmetry.representative_of(rank_map_.layout(), rank);
  }
  [[nodiscard]] Time now(WorldRank /*rank*/) const override { return simulator_.now(); }
  [[nodiscard]] detail::MachineSummary summary(const RankGroup& rank_group) const override {
    return summarize(rank_map_, rank_group);
  }

  void prepare(Selection& selection) override {
    if (selection.library_traits.through_host) selection.job.memory = Memory::host;
    selection.call_id =
        rank_map_.add_call(selection.job, selection.library_traits, false, selection.block_set);
  }

  Task call(Comm comm, const Selection* selection) override {
    co_await driver_.begin_call();
    co_await driver_.make_working_copy();
    co_await ReplayBackend::call(comm, selection);
    co_await driver_.finish_call();
  }

  bool allow_skipped_calls(Time computation) override {
    repeated_calls_.set_computation(computation);
    skips_calls_ = point_.shortcuts.steady_state;
    return skips_calls_;
  }
  Task recurring_call(Comm comm, const Selection* selection, bool is_last) override {
    if (!skips_calls_) return call(comm, selection);
    return repeated_calls_.call(comm, selection, is_last, call(comm, selection));
  }

  void post(const PostedOp& posted) override {
    const TraceOp& op = *posted.op;
    if (op.kind == TraceOp::send) {
      post_send(posted);
    } else if (op.kind == TraceOp::receive) {
      posted.listener->started(posted);
      if (const auto sent =
              matcher_.receive(posted.rank, {number(posted.peer), op.tag}, {.posted = posted}))
        match(*sent, posted);
    } else if (streams_.admit(posted)) {
      begin(posted);
    }
  }

  drivers::LoopSkip skip_from(detail::Loop& loop, drivers::LoopMembers members) override {
    if (!point_.shortcuts.steady_state) return {};
    return loops_.skip_from(loop, members);
  }

  void run() override {
    simulator_.nic().start_with_empty_caches();
    simulator_.run([] {});
    if (!setup_.folding) return;
    if (!runtime().finished() || simulator_.nic().depends_on_history()) throw ShortcutFailed();
    if (setup_.link_bytes != nullptr) setup_.folding->unfold(*setup_.link_bytes);
  }

  [[nodiscard]] detail::Traffic traffic() override {
    return setup_.folding ? setup_.folding->traffic : runtime().traffic();
  }
  [[nodiscard]] std::string shortcuts() const override {
    return ShortcutsTaken{.copies = copies(),
                          .near_symmetry = setup_.folding && setup_.folding->is_near,
                          .steady_state = loops_.has_skipped(),
                          .batching = simulator_.has_batched(),
                          .repeated_calls = repeated_calls_.has_skipped()}
        .in_words();
  }

  [[nodiscard]] std::vector<PostedOp> unmatched() const override {
    std::vector<PostedOp> postings;
    for (const PendingOp& pending : matcher_.unmatched()) postings.push_back(pending.posted);
    return postings;
  }

 private:
  // Receives a buffered send that is too large to be eager, so that the send need not wait for its
  // receive.
  struct BounceBuffer {
    bool is_full = false;
    std::optional<PostedOp> receiver{};
  };
  struct PendingOp {
    PostedOp posted;
    // The rest is set only for a send. Each send has a matching context of its own, numbered by
    // `serial`.
    std::uint64_t serial = 0;
    BounceBuffer* bounce = nullptr;
  };

  // A computation or a pause.
  struct LocalOp final : Event {
    SimReplay* backend = nullptr;
    PostedOp posted;
    void fire() override {
      backend->local_ops_.give_back(*this);
      backend->end(posted);
    }
  };

  [[nodiscard]] bool is_rendezvous(const PostedOp& send) const {
    return !send.is_buffered && !drivers::is_eager(send.op->amount, setup_.eager_limit);
  }

  void post_send(const PostedOp& posted) {
    PendingOp sent{posted, ++sends_};
    if (!is_rendezvous(posted)) posted.listener->matched(posted);
    if (posted.is_buffered && !drivers::is_eager(posted.op->amount, setup_.eager_limit)) {
      sent.bounce = &(bounce_buffers_.take() = {});
      start(bounce_task(sent), posted.peer, sent);
    }
    if (const auto waiting = matcher_.send(posted.peer, {number(posted.rank), posted.op->tag}, sent,
                                           posted.is_reserved))
      match(sent, waiting->posted);
    start(send_task(sent), posted.rank, sent).weight = posted.weight;
    posted.listener->started(posted);
  }

  void match(const PendingOp& sent, const PostedOp& receiver) {
    if (is_rendezvous(sent.posted)) sent.posted.listener->matched(sent.posted);
    receiver.listener->matched(receiver);
    if (sent.bounce == nullptr) {
      start(receive_task(receiver, sent), receiver.rank, sent);
      return;
    }
    sent.bounce->receiver = receiver;
    deliver_bounced(*sent.bounce);
  }

  void deliver_bounced(BounceBuffer& bounce) {
    if (!bounce.is_full || !bounce.receiver) return;
    const PostedOp receiver = *bounce.receiver;
    bounce_buffers_.give_back(bounce);
    receiver.listener->finished(receiver);
  }

  detail::Fiber& start(Task task, WorldRank rank, const PendingOp& sent) {
    detail::Fiber& fiber = runtime().spawn(rank, std::move(task));
    fiber.call_id = call_id_for(sent.posted.op->amount);
    return fiber;
  }

  // A CallContext holds the share of the data that is out of cache. That share changes slowly with
  // size, so messages of similar size share one CallContext.
  std::uint32_t call_id_for(Bytes bytes) {
    constexpr int kept_bits = 4;
    const int dropped = std::max(0, static_cast<int>(std::bit_width(bytes)) - kept_bits);
    const Bytes rounded = bytes >> dropped << dropped;
    const bool is_eager = drivers::is_eager(bytes, setup_.eager_limit);
    const auto [entry, is_new] = call_ids_.try_emplace(2 * rounded + (is_eager ? 1 : 0));
    if (is_new) {
      const Job job{.operation = Operation::sendrecv,
                    .count = rounded,
                    .datatype = Datatype::u8,
                    .memory = point_.job.memory};
      entry->second = rank_map_.add_call(job, point_.library_traits, is_eager);
    }
    return entry->second;
  }

  [[nodiscard]] Buffer payload(detail::Region region, const PendingOp& sent) const {
    return drivers::bytes_of(region, sent.posted.op->amount, point_.job.memory);
  }

  Task send_task(PendingOp sent) {
    const Comm comm = runtime().world(sent.posted.rank).tagged(sent.serial);
    co_await comm.send(payload(detail::Region::input, sent), number(sent.posted.peer));
    sent.posted.listener->finished(sent.posted);
  }

  Request receive(const PendingOp& sent) {
    const Comm comm = runtime().world(sent.posted.peer).tagged(sent.serial);
    return comm.recv(payload(detail::Region::output, sent), number(sent.posted.rank));
  }
  Task receive_task(PostedOp posted, PendingOp sent) {
    Request message = receive(sent);
    if (skips_calls_) {
      const Task held_up =
          repeated_calls_.receive(sent.posted.rank, posted.rank, std::move(message));
      co_await held_up;
    } else {
      co_await message;
    }
    posted.listener->finished(posted);
  }
  Task bounce_task(PendingOp sent) {
    co_await receive(sent);
    sent.bounce->is_full = true;
    deliver_bounced(*sent.bounce);
  }

  [[nodiscard]] Time end_of(const PostedOp& posted) const {
    const TraceOp& op = *posted.op;
    const Time end = op.kind == TraceOp::compute ? simulator_.processors().end_of(
                                                       posted.rank, simulator_.now(), op.duration())
                                                 : simulator_.now() + op.duration();
    if (end > time_horizon) throw_past_horizon();
    return end;
  }

  void begin(const PostedOp& posted) {
    if (is_between_calls(posted)) {
      runtime().spawn(posted.rank, between_calls(posted));
      return;
    }
    LocalOp& local = local_ops_.take();
    local.backend = this;
    local.posted = posted;
    simulator_.queue().schedule(local, end_of(posted));
    posted.listener->started(posted);
  }

  Task between_calls(PostedOp posted) {
    co_await driver_.until_core_is_idle();
    posted.listener->started(posted);
    if (posted.op->kind == TraceOp::compute) {
      transport_.progress().set_progress(false);
      co_await driver_.compute_between_calls(end_of(posted) - simulator_.now());
      posted.listener->awaited_progress(posted, transport_.progress().time_since_last_event());
      transport_.progress().set_progress(true);
    } else {
      co_await driver_.sleep_until(end_of(posted));
    }
    end(posted);
  }

  void end(PostedOp posted) {
    const std::optional<PostedOp> next = streams_.after(posted);
    posted.listener->finished(posted);
    if (next) begin(*next);
  }

  Point point_;
  SimReplaySetup setup_;
  std::unique_ptr<Platform> platform_;
  Simulator simulator_;
  RankMap& rank_map_ = simulator_.rank_map();
  SimTransport& transport_ = simulator_.transport();
  RankDriver& driver_ = simulator_.driver();
  WorkloadLoops loops_{simulator_};
  RepeatedCalls repeated_calls_{simulator_};
  bool skips_calls_ = false;
  drivers::TagMatcher<PendingOp> matcher_;
  std::uint64_t sends_ = 0;
  std::unordered_map<Bytes, std::uint32_t> call_ids_;
  drivers::Streams streams_;
  detail::Pool<LocalOp> local_ops_;
  detail::Pool<BounceBuffer> bounce_buffers_;
};

}  // namespace

std::unique_ptr<drivers::ReplayBackend> make_sim_replay(Point point, SimReplaySetup setup) {
  if (setup.folding) point.symmetry = setup.folding->symmetry;
  return std::make_unique<SimReplay>(std::move(point), std::move(setup));
}

}  // namespace collsim::sim
