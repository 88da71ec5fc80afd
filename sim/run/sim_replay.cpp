#include "sim/run/sim_replay.hpp"

#include <bit>
#include <unordered_map>

#include "algorithms/drivers/streams.hpp"
#include "algorithms/drivers/tag_matcher.hpp"
#include "sim/point/summary.hpp"
#include "sim/run/simulator.hpp"

namespace collsim::sim {
namespace {

using drivers::PostedOp;
using drivers::Selection;
using drivers::TraceOp;

class SimReplay final : public drivers::ReplayBackend {
 public:
  SimReplay(Point point, Bytes eager_limit)
      : point_(std::move(point)),
        eager_limit_(eager_limit),
        platform_(*point_.machine),
        simulator_(point_, &platform_),
        matcher_(point_.job.ranks()),
        streams_(point_.job.ranks()) {}

  void count_into(std::vector<double>& link_bytes) {
    link_bytes.resize(point_.machine->links());
    simulator_.flows().count_into(link_bytes);
  }

  detail::Runtime& runtime() override { return network_.runtime(); }
  [[nodiscard]] Time now(WorldRank /*rank*/) const override { return simulator_.now(); }

  [[nodiscard]] detail::MachineSummary summary(const RankGroup& rank_group) const override {
    const Layout& layout = rank_group.layout;
    std::vector<NodeId> places;
    places.reserve(static_cast<std::size_t>(layout.nodes));
    for (int node = 0; node < layout.nodes; ++node) {
      const int first = layout.rank_at(node, 0);
      places.push_back(
          rank_map_.endpoint(rank_group.members[static_cast<std::size_t>(first)], Memory::host)
              .node);
    }
    return summarize(*point_.machine, point_.job.memory, layout, std::move(places));
  }

  void prepare(Selection& plan) override {
    if (plan.library_traits.through_host) plan.job.memory = Memory::host;
    plan.call_id = rank_map_.add_call(plan.job, plan.library_traits);
  }

  Task call(Comm comm, const Selection* plan) override {
    co_await network_.launch();
    co_await network_.make_working_copy();
    co_await ReplayBackend::call(comm, plan);
    co_await network_.finish_call();
  }

  void post(const PostedOp& posting) override {
    const TraceOp& op = *posting.op;
    if (op.kind == TraceOp::send) {
      post_send(posting);
    } else if (op.kind == TraceOp::receive) {
      posting.listener->started(posting);
      if (const auto sent =
              matcher_.receive(posting.rank, {number(posting.peer), op.tag}, {.posting = posting}))
        match(*sent, posting);
    } else if (streams_.admit(posting)) {
      begin(posting);
    }
  }

  void run() override {
    network_.start_with_empty_caches();
    simulator_.run([] {});
  }

  [[nodiscard]] std::vector<PostedOp> unmatched() const override {
    std::vector<PostedOp> postings;
    for (const PendingOp& letter : matcher_.unmatched()) postings.push_back(letter.posting);
    return postings;
  }

 private:
  // The buffer that takes a message which is too large to be eager, yet must not wait.
  struct BounceBuffer {
    bool is_full = false;
    std::optional<PostedOp> taker{};
  };
  struct PendingOp {
    PostedOp posting;
    // Of a send.
    std::uint64_t serial = 0;
    BounceBuffer* landing = nullptr;
  };

  // A computation or a pause.
  struct Work final : Event {
    SimReplay* backend = nullptr;
    PostedOp posting;
    void fire() override {
      backend->works_.give_back(*this);
      backend->end(posting);
    }
  };

  [[nodiscard]] bool waits(const PostedOp& send) const {
    return !send.is_buffered && !drivers::is_eager(send.op->amount, eager_limit_);
  }

  void post_send(const PostedOp& posting) {
    PendingOp sent{posting, ++letters_};
    if (!waits(posting)) posting.listener->moves(posting);
    if (posting.is_buffered && !drivers::is_eager(posting.op->amount, eager_limit_)) {
      sent.landing = &(landings_.take() = {});
      start(land(sent), posting.peer, sent);
    }
    if (const auto waiting = matcher_.send(posting.peer, {number(posting.rank), posting.op->tag},
                                           sent, posting.is_reserved))
      match(sent, waiting->posting);
    start(give(sent), posting.rank, sent);
    posting.listener->started(posting);
  }

  void match(const PendingOp& sent, const PostedOp& taker) {
    if (waits(sent.posting)) sent.posting.listener->moves(sent.posting);
    taker.listener->moves(taker);
    if (sent.landing == nullptr) {
      start(take(taker, sent), taker.rank, sent);
      return;
    }
    sent.landing->taker = taker;
    hand_over(*sent.landing);
  }

  void hand_over(BounceBuffer& landing) {
    if (!landing.is_full || !landing.taker) return;
    const PostedOp taker = *landing.taker;
    landings_.give_back(landing);
    taker.listener->finished(taker);
  }

  void start(Task half, WorldRank rank, const PendingOp& sent) {
    runtime().spawn(rank, std::move(half)).call_id = call_id_for(sent.posting.op->amount);
  }

  // A ticket gives the share of the data that is out of cache, which changes slowly with size.
  std::uint32_t call_id_for(Bytes bytes) {
    constexpr int kept_bits = 4;
    const int dropped = std::max(0, static_cast<int>(std::bit_width(bytes)) - kept_bits);
    const Bytes rounded = bytes >> dropped << dropped;
    const bool is_eager = drivers::is_eager(bytes, eager_limit_);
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
    return drivers::bytes_of(region, sent.posting.op->amount, point_.job.memory);
  }

  Task give(PendingOp sent) {
    const Comm comm = runtime().world(sent.posting.rank).tagged(sent.serial);
    co_await comm.send(payload(detail::Region::input, sent), number(sent.posting.peer));
    sent.posting.listener->finished(sent.posting);
  }

  Request receive(const PendingOp& sent) {
    const Comm comm = runtime().world(sent.posting.peer).tagged(sent.serial);
    return comm.recv(payload(detail::Region::output, sent), number(sent.posting.rank));
  }
  Task take(PostedOp posting, PendingOp sent) {
    co_await receive(sent);
    posting.listener->finished(posting);
  }
  Task land(PendingOp sent) {
    co_await receive(sent);
    sent.landing->is_full = true;
    hand_over(*sent.landing);
  }

  [[nodiscard]] Time end_of(const PostedOp& posting) const {
    const TraceOp& op = *posting.op;
    const Time end =
        op.kind == TraceOp::compute
            ? network_.processors().end_of(posting.rank, simulator_.now(), op.duration())
            : simulator_.now() + op.duration();
    if (end > time_horizon) throw_past_horizon();
    return end;
  }

  void begin(const PostedOp& posting) {
    if (is_between_calls(posting)) {
      runtime().spawn(posting.rank, between_calls(posting));
      return;
    }
    Work& work = works_.take();
    work.backend = this;
    work.posting = posting;
    simulator_.queue().schedule(work, end_of(posting));
    posting.listener->started(posting);
  }

  Task between_calls(PostedOp posting) {
    co_await network_.until_core_is_idle();
    posting.listener->started(posting);
    if (posting.op->kind == TraceOp::compute) {
      network_.set_attention(false);
      co_await network_.compute_between_calls(end_of(posting) - simulator_.now());
      posting.listener->was_quiet(posting, network_.quiet_for());
      network_.set_attention(true);
    } else {
      co_await network_.sleep_until(end_of(posting));
    }
    end(posting);
  }

  void end(PostedOp posting) {
    const std::optional<PostedOp> next = streams_.after(posting);
    posting.listener->finished(posting);
    if (next) begin(*next);
  }

  Point point_;
  Bytes eager_limit_;
  Platform platform_;
  Simulator simulator_;
  RankMap& rank_map_ = simulator_.rank_map();
  SimTransport& network_ = simulator_.network();
  drivers::TagMatcher<PendingOp> matcher_;
  std::uint64_t letters_ = 0;
  std::unordered_map<Bytes, std::uint32_t> call_ids_;
  drivers::Streams streams_;
  detail::Pool<Work> works_;
  detail::Pool<BounceBuffer> landings_;
};

}  // namespace

std::unique_ptr<drivers::ReplayBackend> make_sim_replay(const Point& point, Bytes eager_limit,
                                                        std::vector<double>* link_bytes) {
  auto backend = std::make_unique<SimReplay>(point, eager_limit);
  if (link_bytes != nullptr) backend->count_into(*link_bytes);
  return backend;
}

}  // namespace collsim::sim
