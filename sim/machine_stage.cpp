#include "sim/machine_stage.hpp"

#include <bit>
#include <unordered_map>

#include "algorithms/drivers/mailroom.hpp"
#include "algorithms/drivers/streams.hpp"
#include "sim/summary.hpp"
#include "sim/world.hpp"

namespace collsim::sim {
namespace {

using drivers::Errand;
using drivers::Plan;
using drivers::Posting;

class MachineStage final : public drivers::Stage {
 public:
  MachineStage(Point point, Bytes eager_limit)
      : point_(std::move(point)),
        eager_limit_(eager_limit),
        platform_(*point_.machine),
        world_(point_, &platform_),
        mailroom_(point_.job.ranks()),
        streams_(point_.job.ranks()) {}

  void count_into(std::vector<double>& link_bytes) {
    link_bytes.resize(point_.machine->links());
    world_.flows().count_into(link_bytes);
  }

  detail::Runtime& runtime() override { return network_.runtime(); }
  [[nodiscard]] Time now(WorldRank /*rank*/) const override { return world_.now(); }

  [[nodiscard]] detail::MachineSummary summary(const Roster& roster) const override {
    const Layout& layout = roster.layout;
    std::vector<NodeId> places;
    places.reserve(static_cast<std::size_t>(layout.nodes));
    for (int node = 0; node < layout.nodes; ++node) {
      const int first = layout.rank_at(node, 0);
      places.push_back(
          seating_.endpoint(roster.members[static_cast<std::size_t>(first)], Memory::host).node);
    }
    return summarize(*point_.machine, point_.job.memory, layout, std::move(places));
  }

  void prepare(Plan& plan) override {
    if (plan.habits.through_host) plan.job.memory = Memory::host;
    plan.ticket = seating_.add_call(plan.job, plan.habits);
  }

  Task call(Comm comm, const Plan* plan) override {
    co_await network_.launch();
    co_await network_.make_working_copy();
    co_await Stage::call(comm, plan);
    co_await network_.finish_call();
  }

  void post(const Posting& posting) override {
    const Errand& errand = *posting.errand;
    if (errand.kind == Errand::send) {
      post_send(posting);
    } else if (errand.kind == Errand::receive) {
      posting.listener->started(posting);
      if (const auto sent = mailroom_.receive(posting.rank, {number(posting.peer), errand.tag},
                                              {.posting = posting}))
        match(*sent, posting);
    } else if (streams_.admit(posting)) {
      begin(posting);
    }
  }

  void run() override {
    network_.start_with_empty_caches();
    world_.run([] {});
  }

  [[nodiscard]] std::vector<Posting> unmatched() const override {
    std::vector<Posting> postings;
    for (const Letter& letter : mailroom_.unmatched()) postings.push_back(letter.posting);
    return postings;
  }

 private:
  // The buffer that takes a message which is too large to be eager, yet must not wait.
  struct Landing {
    bool is_full = false;
    std::optional<Posting> taker{};
  };
  struct Letter {
    Posting posting;
    // Of a send.
    std::uint64_t serial = 0;
    Landing* landing = nullptr;
  };

  // A computation or a pause.
  struct Work final : Event {
    MachineStage* stage = nullptr;
    Posting posting;
    void fire() override {
      stage->works_.give_back(*this);
      stage->end(posting);
    }
  };

  [[nodiscard]] bool waits(const Posting& send) const {
    return !send.is_buffered && !drivers::is_eager(send.errand->amount, eager_limit_);
  }

  void post_send(const Posting& posting) {
    Letter sent{posting, ++letters_};
    if (!waits(posting)) posting.listener->moves(posting);
    if (posting.is_buffered && !drivers::is_eager(posting.errand->amount, eager_limit_)) {
      sent.landing = &(landings_.take() = {});
      start(land(sent), posting.peer, sent);
    }
    if (const auto waiting = mailroom_.send(
            posting.peer, {number(posting.rank), posting.errand->tag}, sent, posting.is_reserved))
      match(sent, waiting->posting);
    start(give(sent), posting.rank, sent);
    posting.listener->started(posting);
  }

  void match(const Letter& sent, const Posting& taker) {
    if (waits(sent.posting)) sent.posting.listener->moves(sent.posting);
    taker.listener->moves(taker);
    if (sent.landing == nullptr) {
      start(take(taker, sent), taker.rank, sent);
      return;
    }
    sent.landing->taker = taker;
    hand_over(*sent.landing);
  }

  void hand_over(Landing& landing) {
    if (!landing.is_full || !landing.taker) return;
    const Posting taker = *landing.taker;
    landings_.give_back(landing);
    taker.listener->finished(taker);
  }

  void start(Task half, WorldRank rank, const Letter& sent) {
    runtime().spawn(rank, std::move(half)).ticket = ticket_for(sent.posting.errand->amount);
  }

  // A ticket gives the share of the data that is out of cache, which changes slowly with size.
  std::uint32_t ticket_for(Bytes bytes) {
    constexpr int kept_bits = 4;
    const int dropped = std::max(0, static_cast<int>(std::bit_width(bytes)) - kept_bits);
    const Bytes rounded = bytes >> dropped << dropped;
    const bool is_eager = drivers::is_eager(bytes, eager_limit_);
    const auto [entry, is_new] = tickets_.try_emplace(2 * rounded + (is_eager ? 1 : 0));
    if (is_new) {
      const Job job{.operation = Operation::sendrecv,
                    .count = rounded,
                    .datatype = Datatype::u8,
                    .memory = point_.job.memory};
      entry->second = seating_.add_call(job, point_.habits, is_eager);
    }
    return entry->second;
  }

  [[nodiscard]] Buffer payload(detail::Region region, const Letter& sent) const {
    return drivers::bytes_of(region, sent.posting.errand->amount, point_.job.memory);
  }

  Task give(Letter sent) {
    const Comm comm = runtime().world(sent.posting.rank).tagged(sent.serial);
    co_await comm.send(payload(detail::Region::input, sent), number(sent.posting.peer));
    sent.posting.listener->finished(sent.posting);
  }

  Request receive(const Letter& sent) {
    const Comm comm = runtime().world(sent.posting.peer).tagged(sent.serial);
    return comm.recv(payload(detail::Region::output, sent), number(sent.posting.rank));
  }
  Task take(Posting posting, Letter sent) {
    co_await receive(sent);
    posting.listener->finished(posting);
  }
  Task land(Letter sent) {
    co_await receive(sent);
    sent.landing->is_full = true;
    hand_over(*sent.landing);
  }

  [[nodiscard]] Time end_of(const Posting& posting) const {
    const Errand& errand = *posting.errand;
    const Time end =
        errand.kind == Errand::compute
            ? network_.processors().end_of(posting.rank, world_.now(), errand.duration())
            : world_.now() + errand.duration();
    if (end > time_horizon) throw_past_horizon();
    return end;
  }

  void begin(const Posting& posting) {
    if (is_between_calls(posting)) {
      runtime().spawn(posting.rank, between_calls(posting));
      return;
    }
    Work& work = works_.take();
    work.stage = this;
    work.posting = posting;
    world_.queue().schedule(work, end_of(posting));
    posting.listener->started(posting);
  }

  Task between_calls(Posting posting) {
    co_await network_.until_core_is_idle();
    posting.listener->started(posting);
    if (posting.errand->kind == Errand::compute) {
      network_.set_attention(false);
      co_await network_.compute_between_calls(end_of(posting) - world_.now());
      posting.listener->was_quiet(posting, network_.quiet_for());
      network_.set_attention(true);
    } else {
      co_await network_.sleep_until(end_of(posting));
    }
    end(posting);
  }

  void end(Posting posting) {
    const std::optional<Posting> next = streams_.after(posting);
    posting.listener->finished(posting);
    if (next) begin(*next);
  }

  Point point_;
  Bytes eager_limit_;
  Platform platform_;
  World world_;
  Seating& seating_ = world_.seating();
  Network& network_ = world_.network();
  drivers::Mailroom<Letter> mailroom_;
  std::uint64_t letters_ = 0;
  std::unordered_map<Bytes, std::uint32_t> tickets_;
  drivers::Streams streams_;
  detail::Pool<Work> works_;
  detail::Pool<Landing> landings_;
};

}  // namespace

std::unique_ptr<drivers::Stage> make_machine_stage(const Point& point, Bytes eager_limit,
                                                   std::vector<double>* link_bytes) {
  auto stage = std::make_unique<MachineStage>(point, eager_limit);
  if (link_bytes != nullptr) stage->count_into(*link_bytes);
  return stage;
}

}  // namespace collsim::sim
