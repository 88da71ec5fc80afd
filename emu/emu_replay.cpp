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
  EmuReplay(Session& session, EmuReplaySetup setup)
      : session_(session), setup_(std::move(setup)), streams_(session.bootstrap.size()) {
    if (!setup_.is_warm_up) return;
    require_room_for_buffers();
    session.release_memory();
    session.backend().provide_for_any_call(setup_.matches->largest_buffer, memory_);
  }

  detail::Runtime& runtime() override { return session_.backend().runtime(); }
  [[nodiscard]] bool hosts(WorldRank rank) const override {
    return number(rank) == session_.bootstrap.rank();
  }
  [[nodiscard]] Time now(WorldRank /*rank*/) const override { return clock(); }
  [[nodiscard]] detail::MachineSummary summary(const RankGroup& rank_group) const override {
    return setup_.summary(rank_group);
  }

  void post(const PostedOp& posted) override {
    if (posted.op->kind <= TraceOp::receive) {
      runtime().spawn(posted.rank, transfer(posted));
    } else if (streams_.admit(posted)) {
      runtime().spawn(posted.rank, begin(posted));
    }
  }

  void run() override {
    session_.exchange.barrier();
    origin_ = std::chrono::steady_clock::now();
    const auto can_proceed = [&] {
      runtime().run();
      return runtime().finished() || !timers_.empty();
    };
    while (!runtime().finished() || !timers_.empty()) {
      session_.wait_until(can_proceed);
      if (!timers_.empty()) pass_time();
    }
  }

  [[nodiscard]] std::vector<PostedOp> unmatched() const override { return {}; }

 private:
  // A rank has three buffers of the largest size, and few algorithms need more than two of scratch.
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

  Task transfer(PostedOp posted) {
    const DryRunMatches::Pairing& pairing = setup_.matches->pairings.at({posted.rank, posted.op});
    const Comm comm = runtime().world(posted.rank).tagged(pairing.serial);
    const bool is_send = posted.op->kind == TraceOp::send;
    const Buffer data = drivers::bytes_of(is_send ? detail::Region::input : detail::Region::output,
                                          pairing.bytes, memory_);
    posted.listener->started(posted);
    posted.listener->matched(posted);
    Request request =
        is_send ? comm.send(data, number(posted.peer)) : comm.recv(data, number(pairing.sender));
    const bool waits = !posted.is_buffered && !drivers::is_eager(pairing.bytes, setup_.eager_limit);
    if (!is_send || waits) co_await request;
    posted.listener->finished(posted);
    co_await request;
  }

  // Runs as a fiber, so that messages posted earlier are sent first.
  Task begin(PostedOp posted) {
    if (posted.op->kind == TraceOp::pause) session_.progress.poll_once();
    posted.listener->started(posted);
    timers_.emplace(clock() + (setup_.is_warm_up ? Time{} : posted.op->duration()), posted);
    if (blocks(posted)) ++blocking_;
    co_return;
  }
  static bool blocks(const PostedOp& posted) {
    return posted.op->kind == TraceOp::compute && is_between_calls(posted);
  }

  void pass_time() {
    session_.bootstrap.heartbeat();
    session_.bootstrap.note_progress();
    if (clock() < timers_.begin()->first) {
      if (blocking_ == 0) session_.progress.poll_once();
      if (session_.progress.is_oversubscribed) sched_yield();
      return;
    }
    const PostedOp posted = timers_.extract(timers_.begin()).mapped();
    if (blocks(posted)) --blocking_;
    if (const std::optional<PostedOp> next = streams_.after(posted))
      runtime().spawn(next->rank, begin(*next));
    posted.listener->finished(posted);
  }

  Session& session_;
  EmuReplaySetup setup_;
  Memory memory_ = session_.device() != nullptr ? Memory::gpu : Memory::host;
  drivers::Streams streams_;
  std::multimap<Time, PostedOp> timers_;
  int blocking_ = 0;
  std::optional<std::chrono::steady_clock::time_point> origin_;
};

}  // namespace

void launch_replay(const Setup& setup, const std::function<void(const EmuRank&)>& rank_main) {
  run_ranks(setup, [&](Session& session) {
    session.bootstrap.set_activity("the replay");
    as_rank(session.bootstrap, [&] {
      rank_main({session.info,
                 [&](EmuReplaySetup live) {
                   return std::make_unique<EmuReplay>(session, std::move(live));
                 },
                 [&](const std::string& own) { return session.exchange.gather(own); }});
      session.finish();
    });
  });
}

}  // namespace collsim::emu
