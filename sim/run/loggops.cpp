#include "sim/run/loggops.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <queue>
#include <unordered_map>

#include "algorithms/drivers/tag_matcher.hpp"

namespace collsim::sim {
namespace {

using detail::Action;
using drivers::PostedOp;
using drivers::TraceOp;

class LogGopsReplay final : public drivers::ReplayBackend, detail::Wire, detail::Executor {
 public:
  explicit LogGopsReplay(LogGopsSetup setup)
      : setup_(std::move(setup)),
        clocks_(static_cast<std::size_t>(setup_.layout.ranks())),
        trace_matcher_(setup_.layout.ranks()),
        action_matcher_(setup_.layout.ranks()),
        runtime_(setup_.layout, *this, *this) {}

  detail::Runtime& runtime() override { return runtime_; }

  // With one stream, LogGOPSim releases an operation's successors as soon as the operation starts.
  // They then wait until the rank's CPU is free, so that time serves as the rank's clock.
  [[nodiscard]] Time now(WorldRank rank) const override {
    const auto& clocks = clocks_[static_cast<std::size_t>(rank)];
    return setup_.has_streams || clocks.empty() ? now_ : std::max(now_, clocks.front().cpu);
  }

  [[nodiscard]] detail::MachineSummary summary(const RankGroup& /*group*/) const override {
    const double overhead = 2 * to_seconds(model_.overhead);
    const detail::MachineSummary::Line line{
        overhead + to_seconds(model_.latency),
        std::max(model_.gap_per_byte, model_.overhead_per_byte) * 1e-12};
    const detail::MachineSummary::Path path{static_cast<double>(model_.eager_limit), line, line};
    detail::MachineSummary machine;
    machine.within_node = machine.between_nodes = path;
    machine.overhead = overhead;
    if (line.beta > 0) machine.node_bandwidth = 1 / line.beta;
    return machine;
  }

  void prepare(drivers::Selection& selection) override {
    if (setup_.on_selection) setup_.on_selection(selection);
  }

  void post(const PostedOp& posted) override {
    constexpr std::array first_phases{Phase::send, Phase::receive, Phase::compute, Phase::pause};
    const TraceOp& op = *posted.op;
    make_ready({.phase = first_phases.at(op.kind),
                .posted = posted,
                .rank = posted.rank,
                .peer = posted.peer,
                .bytes = op.amount,
                .tag = op.tag,
                .stream = op.stream,
                .nic = op.nic,
                .is_eager = posted.is_buffered || op.amount <= model_.eager_limit});
  }

  void run() override {
    enqueue_ready();
    while (!queue_.empty()) {
      const Entry entry = queue_.top();
      queue_.pop();
      now_ = entry.time;
      entry.item->is_queued = false;
      if (is_next(*entry.item)) handle(*entry.item);
      enqueue_ready();
    }
  }

  [[nodiscard]] std::vector<PostedOp> unmatched() const override {
    std::vector<PostedOp> ops;
    for (const Item* item : trace_matcher_.unmatched()) ops.push_back(item->posted);
    return ops;
  }

 private:
  // Operations that become ready together run in this order.
  enum class Phase : std::uint8_t { send, receive, compute, pause, arrive, finish };

  struct Item;
  struct Entry {
    Time time;
    std::uint64_t number;
    Item* item;
    bool operator>(const Entry& other) const {
      return std::pair(time, number) > std::pair(other.time, other.number);
    }
  };
  using Entries = std::priority_queue<Entry, std::vector<Entry>, std::greater<>>;

  // An operation of a trace, or an action of an algorithm.
  struct Item {
    Phase phase = Phase::send;
    PostedOp posted{};
    Action* action = nullptr;
    WorldRank rank{};
    WorldRank peer{};
    Bytes bytes = 0;
    std::uint64_t tag = 0;
    std::uint8_t stream = 0;
    std::uint8_t nic = 0;
    bool is_eager = true;
    bool is_queued = false;
    enum class Get : std::uint8_t { none, request, reply } get = Get::none;
    Buffer exposed{};
    std::uint64_t number = 0;
    Entries* wait_list = nullptr;  // set while it waits for a busy CPU or NIC
  };

  // When a rank's CPU stream i, and each direction of its NIC i, are next free.
  struct Clocks {
    Time cpu{};
    Time tx{};
    Time rx{};
  };

  void allocate(WorldRank /*rank*/, const Buffer& /*scratch*/, Where /*where*/) override {}
  void release(WorldRank /*rank*/, const Buffer& /*scratch*/) override {}
  void copy(Action& action) override { runtime_.complete(action); }
  void reduce(Action& action) override { runtime_.complete(action); }

  static Item item_for(Phase phase, Action& action) {
    return {.phase = phase,
            .action = &action,
            .rank = action.rank,
            .peer = action.peer,
            .tag = action.context + static_cast<std::uint64_t>(action.match_class())};
  }

  void send(Action& action) override {
    Item item = item_for(Phase::send, action);
    if (action.kind == Action::expose) {
      item.exposed = action.source;
    } else {
      item.bytes = action.source.bytes();
    }
    item.is_eager = action.kind != Action::send || item.bytes <= model_.eager_limit;
    make_ready(item);
  }
  void put(Action& action) override { send(action); }
  void receive(Action& action) override { make_ready(item_for(Phase::receive, action)); }
  void get(Action& action) override {
    Item item = item_for(Phase::send, action);
    item.get = Item::Get::request;
    make_ready(item);
  }

  void make_ready(const Item& item) { ready_.push_back(&(items_.take() = item)); }

  Clocks& clocks(WorldRank rank, std::uint8_t index) {
    std::vector<Clocks>& all = clocks_[static_cast<std::size_t>(rank)];
    if (index >= all.size()) all.resize(index + 1U);
    return all[index];
  }
  static WorldRank host_of(const Item& item) {
    return item.phase == Phase::arrive ? item.peer : item.rank;
  }
  Time& cpu_of(const Item& item) { return clocks(host_of(item), item.stream).cpu; }

  Time free_for(const Item& item) {
    const Time cpu = std::max(now_, cpu_of(item));
    if (item.phase == Phase::send) return std::max(cpu, clocks(item.rank, item.nic).tx);
    if (item.phase == Phase::arrive) return std::max(cpu, clocks(item.peer, item.nic).rx);
    return cpu;
  }

  void enqueue(Item& item, Time time) {
    if (time > time_horizon) throw_past_horizon();
    item.is_queued = true;
    queue_.push({time, item.number, &item});
  }

  void schedule(Item& item, Phase phase, Time time) {
    item.phase = phase;
    item.number = numbered_++;
    enqueue(item, time);
  }

  void enqueue_ready() {
    runtime_.run();
    const auto order = [](const Item* item) {
      return std::tuple(item->rank, item->phase, std::bit_cast<std::uintptr_t>(item->posted.op));
    };
    if (!std::ranges::is_sorted(ready_, {}, order)) std::ranges::stable_sort(ready_, {}, order);
    for (Item* item : ready_) {
      const bool is_free_of_clocks = item->phase == Phase::pause && setup_.has_streams;
      schedule(*item, item->phase, is_free_of_clocks ? now_ : free_for(*item));
    }
    ready_.clear();
  }

  // Items that wait for the same CPU and NIC share a wait list, and only its head is in the event
  // queue. LogGOPSim reschedules every waiting item, which gives the same order in quadratic time.
  bool is_next(Item& item) {
    if (item.phase != Phase::send && item.phase != Phase::arrive && item.phase != Phase::compute)
      return true;
    const Time free = free_for(item);
    if (free > now_ && item.wait_list == nullptr) {
      const auto key = static_cast<std::uint64_t>(host_of(item)) << 24U |
                       static_cast<std::uint64_t>(item.phase) << 16U |
                       std::uint64_t{item.stream} << 8U | item.nic;
      item.wait_list = &wait_lists_[key];
      item.wait_list->push({{}, item.number, &item});
    }
    if (item.wait_list == nullptr) return true;
    if (item.wait_list->top().item != &item) return false;
    if (free > now_) {
      enqueue(item, free);
      return false;
    }
    Entries& wait_list = *std::exchange(item.wait_list, nullptr);
    wait_list.pop();
    if (!wait_list.empty() && !wait_list.top().item->is_queued)
      enqueue(*wait_list.top().item, now_);
    return true;
  }

  void handle(Item& item) {
    if (item.phase < Phase::arrive && item.posted.listener != nullptr)
      item.posted.listener->started(item.posted);
    switch (item.phase) {
      case Phase::send:
        depart(item);
        return;
      case Phase::receive:
        if (const auto sent =
                matcher_of(item).receive(item.rank, {number(item.peer), item.tag}, &item))
          match(**sent, item);
        return;
      case Phase::compute:
        finish_at(item, cpu_of(item) = now_ + item.posted.op->duration());
        return;
      case Phase::pause:
        schedule(item, Phase::finish, now(item.rank) + item.posted.op->duration());
        return;
      case Phase::arrive:
        arrive(item);
        return;
      case Phase::finish:
        report(item);
        items_.give_back(item);
    }
  }

  drivers::TagMatcher<Item*>& matcher_of(const Item& item) {
    return item.posted.op != nullptr ? trace_matcher_ : action_matcher_;
  }

  static Time time_after_first_byte(const Item& item, double picoseconds) {
    const double total = static_cast<double>(std::max<Bytes>(item.bytes, 1) - 1) * picoseconds;
    if (total > static_cast<double>(time_horizon.count())) throw_past_horizon();
    return Time{std::llround(total)};
  }

  void depart(Item& item) {
    if (item.posted.op != nullptr) {
      runtime_.count_message(detail::BufferAccess::make({}, item.bytes, Datatype::u8, Memory::host),
                             1);
    }
    const Time end = now_ + model_.overhead + time_after_first_byte(item, model_.overhead_per_byte);
    cpu_of(item) = end;
    clocks(item.rank, item.nic).tx =
        now_ + model_.gap + time_after_first_byte(item, model_.gap_per_byte);
    if (item.is_eager && item.get == Item::Get::none) finish_at(items_.take() = item, end);
    schedule(item, Phase::arrive, now_ + model_.overhead + model_.latency);
  }

  void arrive(Item& item) {
    const Time end =
        now_ + model_.overhead +
        time_after_first_byte(item, std::max(model_.overhead_per_byte, model_.gap_per_byte));
    cpu_of(item) = end;
    clocks(item.peer, item.nic).rx =
        now_ + model_.gap + time_after_first_byte(item, model_.gap_per_byte);
    if (item.get == Item::Get::request) {
      std::swap(item.rank, item.peer);
      item.get = Item::Get::reply;
      item.bytes = item.action->target.bytes();
      schedule(item, Phase::send, end);
    } else if (item.get == Item::Get::reply) {
      finish_at(item, end);
    } else if (const auto waiting = matcher_of(item).send(item.peer, {number(item.rank), item.tag},
                                                          &item, item.posted.is_reserved)) {
      match(item, **waiting);
    }
  }

  void match(Item& sent, Item& receive) {
    if (setup_.on_pair && sent.posted.op != nullptr) setup_.on_pair(sent.posted, receive.posted);

    if (receive.action != nullptr && receive.action->kind == Action::attach)
      receive.action->target = sent.exposed;
    finish_at(receive, std::max(now_, clocks(sent.peer, sent.stream).cpu));
    if (sent.is_eager) {
      items_.give_back(sent);
      return;
    }
    sent.phase = Phase::send;
    const Time end = cpu_of(sent) = std::max(cpu_of(sent), now_);
    Time& tx = clocks(sent.rank, sent.nic).tx;
    tx = std::max(tx, now_);
    finish_at(sent, end);
  }

  void finish_at(Item& item, Time end) {
    if (end > time_horizon) throw_past_horizon();
    // In this model a message counts as communication only while it occupies a CPU.
    if (item.action == nullptr && item.phase != Phase::compute)
      item.posted.listener->matched(item.posted);
    if (setup_.has_streams) {
      schedule(item, Phase::finish, end);
      return;
    }
    report(item);
    items_.give_back(item);
  }

  void report(const Item& item) {
    if (item.action != nullptr) {
      runtime_.complete(*item.action);
    } else {
      item.posted.listener->finished(item.posted);
    }
  }

  LogGopsSetup setup_;
  const LogGops& model_ = setup_.model;
  Time now_{};
  std::uint64_t numbered_ = 0;
  std::vector<std::vector<Clocks>> clocks_;
  detail::Pool<Item> items_;
  std::vector<Item*> ready_;
  Entries queue_;
  std::unordered_map<std::uint64_t, Entries> wait_lists_;
  drivers::TagMatcher<Item*> trace_matcher_;
  drivers::TagMatcher<Item*> action_matcher_;
  detail::Runtime runtime_;
};

}  // namespace

std::unique_ptr<drivers::ReplayBackend> make_loggops_replay(LogGopsSetup setup) {
  return std::make_unique<LogGopsReplay>(std::move(setup));
}

}  // namespace collsim::sim
