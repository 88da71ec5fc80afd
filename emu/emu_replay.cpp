#include "emu/emu_replay.hpp"

#include <sched.h>

#include "algorithms/drivers/streams.hpp"
#include "emu/ranks.hpp"
#include "models/base/errors.hpp"

namespace collsim::emu {
namespace {

using drivers::PostedOp;
using drivers::TraceOp;

class EmuReplay final : public drivers::ReplayBackend {
 public:
  EmuReplay(Session& session, LiveSetup setup)
      : session_(session), setup_(std::move(setup)), streams_(session.peers.size()) {
    if (!setup_.is_warm_up) return;
    require_room_for_buffers();
    session.release_memory();
    session.backend().provide_for_any_call(setup_.matches->largest_buffer, memory_);
  }

  detail::Runtime& runtime() override { return session_.backend().runtime(); }
  [[nodiscard]] bool hosts(WorldRank rank) const override {
    return number(rank) == session_.peers.rank();
  }
  [[nodiscard]] Time now(WorldRank /*rank*/) const override { return clock(); }
  [[nodiscard]] detail::MachineSummary summary(const RankGroup& rank_group) const override {
    return setup_.summary(rank_group);
  }

  void post(const PostedOp& posting) override {
    if (posting.op->kind <= TraceOp::receive) {
      runtime().spawn(posting.rank, transfer(posting));
    } else if (streams_.admit(posting)) {
      runtime().spawn(posting.rank, begin(posting));
    }
  }

  void run() override {
    session_.waiter.exchange();
    origin_ = std::chrono::steady_clock::now();
    const auto has_no_cause_to_wait = [&] {
      runtime().run();
      return runtime().finished() || !timers_.empty();
    };
    while (!runtime().finished() || !timers_.empty()) {
      if (!session_.waiter.until(has_no_cause_to_wait)) {
        throw RunError("stalls for {} s (--timeout):{}", session_.setup.timeout.count(),
                       runtime().describe_waits());
      }
      if (!timers_.empty()) pass_time();
    }
  }

  [[nodiscard]] std::vector<PostedOp> unmatched() const override { return {}; }

 private:
  // A rank has three such buffers, and few algorithms take more scratch than two.
  void require_room_for_buffers() const {
    const bool on_gpu = memory_ == Memory::gpu;
    const double needed = 5.0 * static_cast<double>(setup_.matches->largest_buffer) *
                          (on_gpu ? session_.ranks_on_gpu : session_.ranks_on_host);
    const std::uint64_t free = on_gpu ? session_.device()->free_bytes() : available_memory();
    if (needed <= static_cast<double>(free)) return;
    throw InputError(
        "buffers of {} would take up to {:.1f} GiB over the ranks here, but {:.1f} GiB is free.",
        format_roughly(setup_.matches->largest_buffer), needed / 0x1p30,
        static_cast<double>(free) / 0x1p30);
  }

  [[nodiscard]] Time clock() const {
    return origin_ ? std::chrono::steady_clock::now() - *origin_ : Time{};
  }

  Task transfer(PostedOp posting) {
    const DryRunMatches::Pairing& pairing = setup_.matches->pairings.at({posting.rank, posting.op});
    const Comm comm = runtime().world(posting.rank).tagged(pairing.serial);
    const bool is_send = posting.op->kind == TraceOp::send;
    const Buffer data = drivers::bytes_of(is_send ? detail::Region::input : detail::Region::output,
                                          pairing.bytes, memory_);
    posting.listener->started(posting);
    posting.listener->moves(posting);
    Request request =
        is_send ? comm.send(data, number(posting.peer)) : comm.recv(data, number(pairing.sender));
    const bool waits =
        !posting.is_buffered && !drivers::is_eager(pairing.bytes, setup_.eager_limit);
    if (!is_send || waits) co_await request;
    posting.listener->finished(posting);
    co_await request;
  }

  // As a strand, so that the messages posted before it leave first.
  Task begin(PostedOp posting) {
    if (posting.op->kind == TraceOp::pause) session_.waiter.poll_once();
    posting.listener->started(posting);
    timers_.emplace(clock() + (setup_.is_warm_up ? Time{} : posting.op->duration()), posting);
    if (blocks(posting)) ++blocking_;
    co_return;
  }
  static bool blocks(const PostedOp& posting) {
    return posting.op->kind == TraceOp::compute && is_between_calls(posting);
  }

  void pass_time() {
    session_.peers.beat();
    session_.peers.note_arrival();
    if (clock() < timers_.begin()->first) {
      if (blocking_ == 0) session_.waiter.poll_once();
      if (session_.waiter.cores_are_short) sched_yield();
      return;
    }
    const PostedOp posting = timers_.extract(timers_.begin()).mapped();
    if (blocks(posting)) --blocking_;
    if (const std::optional<PostedOp> next = streams_.after(posting))
      runtime().spawn(next->rank, begin(*next));
    posting.listener->finished(posting);
  }

  Session& session_;
  LiveSetup setup_;
  Memory memory_ = session_.device() != nullptr ? Memory::gpu : Memory::host;
  drivers::Streams streams_;
  std::multimap<Time, PostedOp> timers_;
  int blocking_ = 0;
  std::optional<std::chrono::steady_clock::time_point> origin_;
};

}  // namespace

void run_live(const Setup& setup, const std::function<void(const LiveRank&)>& rank_main) {
  run_ranks(setup, [&](Session& session) {
    session.peers.set_activity("the replay");
    as_rank(session.peers, [&] {
      rank_main(
          {site_of(session),
           [&](LiveSetup live) { return std::make_unique<EmuReplay>(session, std::move(live)); },
           [&](const std::string& own) { return session.waiter.gather(own); }});
      session.waiter.exchange();
    });
  });
}

}  // namespace collsim::emu
