#include "emu/live_stage.hpp"

#include <sched.h>

#include "algorithms/drivers/streams.hpp"
#include "emu/ranks.hpp"
#include "models/units/errors.hpp"

namespace collsim::emu {
namespace {

using drivers::Errand;
using drivers::Posting;

class LiveStage final : public drivers::Stage {
 public:
  LiveStage(Session& session, LiveSetup setup)
      : session_(session), setup_(std::move(setup)), streams_(session.peers.size()) {
    if (!setup_.is_warm_up) return;
    require_room_for_buffers();
    session.release_memory();
    session.backend().provide_for_any_call(setup_.foresight->largest_buffer, memory_);
  }

  detail::Runtime& runtime() override { return session_.backend().runtime(); }
  [[nodiscard]] bool hosts(WorldRank rank) const override {
    return number(rank) == session_.peers.rank();
  }
  [[nodiscard]] Time now(WorldRank /*rank*/) const override { return clock(); }
  [[nodiscard]] detail::MachineSummary summary(const Roster& roster) const override {
    return setup_.summary(roster);
  }

  void post(const Posting& posting) override {
    if (posting.errand->kind <= Errand::receive) {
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

  [[nodiscard]] std::vector<Posting> unmatched() const override { return {}; }

 private:
  // A rank has three such buffers, and few algorithms take more scratch than two.
  void require_room_for_buffers() const {
    const bool on_gpu = memory_ == Memory::gpu;
    const double needed = 5.0 * static_cast<double>(setup_.foresight->largest_buffer) *
                          (on_gpu ? session_.ranks_on_gpu : session_.ranks_on_host);
    const std::uint64_t free = on_gpu ? session_.device()->free_bytes() : available_memory();
    if (needed <= static_cast<double>(free)) return;
    throw InputError(
        "buffers of {} would take up to {:.1f} GiB over the ranks here, but {:.1f} GiB is free.",
        format_roughly(setup_.foresight->largest_buffer), needed / 0x1p30,
        static_cast<double>(free) / 0x1p30);
  }

  [[nodiscard]] Time clock() const {
    return origin_ ? std::chrono::steady_clock::now() - *origin_ : Time{};
  }

  Task transfer(Posting posting) {
    const Foresight::Pairing& pairing =
        setup_.foresight->pairings.at({posting.rank, posting.errand});
    const Comm comm = runtime().world(posting.rank).tagged(pairing.serial);
    const bool is_send = posting.errand->kind == Errand::send;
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
  Task begin(Posting posting) {
    if (posting.errand->kind == Errand::pause) session_.waiter.poll_once();
    posting.listener->started(posting);
    timers_.emplace(clock() + (setup_.is_warm_up ? Time{} : posting.errand->duration()), posting);
    if (blocks(posting)) ++blocking_;
    co_return;
  }
  static bool blocks(const Posting& posting) {
    return posting.errand->kind == Errand::compute && is_between_calls(posting);
  }

  void pass_time() {
    session_.peers.beat();
    session_.peers.note_arrival();
    if (clock() < timers_.begin()->first) {
      if (blocking_ == 0) session_.waiter.poll_once();
      if (session_.waiter.cores_are_short) sched_yield();
      return;
    }
    const Posting posting = timers_.extract(timers_.begin()).mapped();
    if (blocks(posting)) --blocking_;
    if (const std::optional<Posting> next = streams_.after(posting))
      runtime().spawn(next->rank, begin(*next));
    posting.listener->finished(posting);
  }

  Session& session_;
  LiveSetup setup_;
  Memory memory_ = session_.device() != nullptr ? Memory::gpu : Memory::host;
  drivers::Streams streams_;
  std::multimap<Time, Posting> timers_;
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
           [&](LiveSetup live) { return std::make_unique<LiveStage>(session, std::move(live)); },
           [&](const std::string& own) { return session.waiter.gather(own); }});
      session.waiter.exchange();
    });
  });
}

}  // namespace collsim::emu
