#pragma once

#include <vector>

#include "algorithms/core/matcher.hpp"
#include "algorithms/core/runtime.hpp"
#include "sim/host/page_faults.hpp"
#include "sim/host/thread_blocks.hpp"
#include "sim/nic/nic.hpp"
#include "sim/transport/message_tracer.hpp"
#include "sim/transport/rail_symmetry.hpp"
#include "sim/transport/route_cache.hpp"
#include "sim/transport/self_signals.hpp"
#include "sim/transport/switch_offloads.hpp"

namespace collsim::sim {

// The simulated back end: it plays each message's stages, as Costs gives them, against the clock.
class SimTransport final : detail::Wire, detail::Executor {
 public:
  SimTransport(const RankMap& rank_map, EventQueue& queue, Flows& flows);

  [[nodiscard]] detail::Runtime& runtime() { return runtime_; }
  void warm_up() { sim::warm_up(rank_map_, adapters_); }
  // Before anything runs.
  void report_to(MessageTracer& tracer);
  // For a run that has no single call to rehearse.
  void start_with_empty_caches() {
    if (!rank_map_.point().is_cold && adapters_.connections.needs_warmup())
      adapters_.connections.begin_warmup();
  }
  [[nodiscard]] const Processors& processors() const { return processors_; }
  // Keeps the running rank's processor busy for that long, once it is free.
  Request compute(Time duration);
  // What its library does round the algorithm, in this order. A launch is of a kernel, or is MPI's
  // copy between a GPU and the host.
  Request launch();
  Request make_working_copy();
  Request finish_call();
  Request finish_kernel();

  // For the running rank's non-blocking calls. While it pays no attention, whatever needs its host
  // waits for `attend`, which is one test.
  void set_attention(bool pays);
  void attend();
  // Since the last thing came that waits for its attention; 0 if none does.
  [[nodiscard]] Time quiet_for() const;
  Request sleep_until(Time time);
  Task until_core_is_idle();
  // Ends the library call that it is in, then computes. Work on its core makes that last longer.
  Task compute_between_calls(Time duration);

  // Throws a RunError if a rank still waits, or a message was never received.
  void require_finished() const;
  [[nodiscard]] Time last_receipt(WorldRank rank) const {
    return last_receipts_[static_cast<std::size_t>(rank)];
  }
  [[nodiscard]] Usage usage() const { return adapters_.connections.usage(); }

 private:
  using Action = detail::Action;
  struct Message;

  // A message's place in a queue: that of its connection, or of those that want a DC initiator.
  struct QueueEntry {
    detail::MatchKey key;
    QueueEntry* next_queued = nullptr;
    Message* message = nullptr;
  };

  // Made by whichever end posts first.
  struct Message final : Flow {
    // What will have happened when it next fires. Only a rendezvous has the stages from `announced`
    // to `reading`, and only that or a get has `asked`.
    enum class Stage : std::uint8_t {
      posted,
      connected,  // it has its DC initiator
      landed,     // its first packet is at the other adapter
      announced,
      answered,
      reading,  // the receiver has its DC initiator
      asked,    // the request for the data is at its source
      reached,  // by its first byte
      flowed,
      parked,  // it can do nothing until the receive is posted
    };

    SimTransport* network = nullptr;
    detail::MatchKey key;
    Message* next_queued = nullptr;
    Action* outgoing = nullptr;  // null again once it is complete
    Action* incoming = nullptr;
    Action::Kind kind = Action::unused;  // the initiator's
    Stage stage = Stage::posted;
    QpType qp_type = QpType::rc;
    bool is_remote = false;
    bool uses_rdma = false;
    bool uses_umr = false;
    ThreadBlocks::Handle writer = ThreadBlocks::none;
    std::int16_t dci = -1;  // the DC initiator that it holds
    MessageCosts costs;
    Time drain_start{};  // the later of the first byte and the posting of the receive
    Buffer payload;
    Where where;
    QueueEntry turn;
    Time rtt{};  // between its two adapters

    void fire() override { network->advance(*this); }
    void prefetch_parties() const override {
      detail::prefetch(outgoing);
      detail::prefetch(incoming, sizeof(Action));
    }
    void prefetch_waiters() const override {
      if (outgoing != nullptr) detail::prefetch(outgoing->waiter);
      if (incoming != nullptr) detail::prefetch(incoming->waiter);
    }
    [[nodiscard]] Successor successor() const override;
    // Of the request now on its way.
    [[nodiscard]] bool is_pulled() const {
      return kind == Action::get || (costs.rendezvous && stage >= Stage::answered);
    }
    [[nodiscard]] MessageEnd initiator() const {
      return is_pulled() ? MessageEnd{key.to, to} : MessageEnd{key.from, from};
    }
    [[nodiscard]] MessageEnd responder() const {
      return is_pulled() ? MessageEnd{key.from, from} : MessageEnd{key.to, to};
    }
  };
  using Stage = Message::Stage;

  struct Completion final : Event {
    SimTransport* network = nullptr;
    Action* action = nullptr;
    bool needs_attention = false;
    void fire() override;
  };

  // What a rank that is computing has yet to notice.
  struct Backlog {
    bool is_away = false;
    std::optional<Time> latest;  // that anything was added
    std::vector<Message*> announcements;
    std::vector<Message*> arrivals;
    std::vector<Action*> completions;
  };

  // When an adapter is next free, each way.
  struct AdapterQueues {
    Time outbound{};
    Time inbound{};
  };

  // network.cpp
  void send(Action& action) override { begin(pair_outgoing(action), action); }
  void receive(Action& action) override;
  void put(Action& action) override;
  void get(Action& action) override;
  Message& new_message();
  Message& pair_outgoing(Action& action);
  static void require_match(const Message& message);
  void begin(Message& message, Action& action);
  [[nodiscard]] RouteKind route_kind_of(const SendDescriptor& descriptor) const;
  Time prepare_buffer(Message& message, WorldRank owner, const Buffer& buffer, bool is_written);

  // network_stages.cpp
  void advance(Message& message);
  void note_stage(const Message& message);
  // True if that time has come already, so that the caller is to go straight on.
  bool reach(Message& message, Stage stage, Time time);
  bool take_initiator(Message& message, Stage next);
  void give_back_initiator(Message& message, Time acknowledged);
  bool leave_adapter(Message& message);
  bool land(Message& message);
  bool answer(Message& message);
  bool take_turn(Message& message);
  bool start_flow(Message& message);
  void arrive(Message& message);
  void deliver(Message& message);

  // network_progress.cpp
  // To add to; null while the rank pays attention.
  [[nodiscard]] Backlog* backlog_of(WorldRank rank) {
    Backlog* backlog = backlogs_.empty() ? nullptr : &backlogs_[static_cast<std::size_t>(rank)];
    if (backlog == nullptr || !backlog->is_away) return nullptr;
    backlog->latest = queue_.now();
    return backlog;
  }
  void complete_at(Action& action, Time time) {
    if (time == queue_.now()) {
      runtime_.complete(action);
    } else {
      schedule_completion(action, time, false);
    }
  }
  // For what ends out in the network, where its rank may not be looking.
  void report_at(Action& action, Time time);
  void schedule_completion(Action& action, Time time, bool needs_attention);

  // network_local.cpp
  void allocate(WorldRank rank, const Buffer& scratch, Where where) override;
  void release(WorldRank /*rank*/, const Buffer& /*scratch*/) override {}
  void copy(Action& action) override;
  void reduce(Action& action) override;
  [[nodiscard]] const CallContext& call_of(const Action& action) const {
    return rank_map_.conditions(action.call_id);
  }
  [[nodiscard]] const CallContext& running_call() const {
    return rank_map_.conditions(runtime_.running().call_id);
  }
  Message& new_local_flow(Action& action);
  void work_on_host(Action& action, Time duration, bool reduces);
  Time time_to_move(WorldRank rank, const Buffer& data, Memory destination);

  const RankMap& rank_map_;
  const Machine& machine_;
  const Costs& costs_;
  EventQueue& queue_;
  Flows& flows_;
  RouteCache route_cache_;
  Processors processors_;
  Adapters adapters_;
  RailSymmetry rail_symmetry_;
  SwitchOffloads offloads_;
  ThreadBlocks thread_blocks_;
  PageFaults page_faults_;
  Tracked<Time> miss_time_;
  Tracked<Time> miss_latency_;
  Tracked<Time> jitter_;
  std::uint64_t jitter_draws_ = 0;
  int gpu_seats_;  // on a node
  std::vector<AdapterQueues> adapter_queues_;
  std::vector<Time> last_receipts_;
  std::vector<Backlog> backlogs_;
  detail::Pool<Message> messages_;
  detail::Pool<Completion> completions_;
  detail::Matcher<Message> unmatched_;
  detail::Matcher<QueueEntry> turns_;
  detail::Matcher<QueueEntry> wanting_initiators_;
  Route route_;
  MessageTracer* tracer_ = nullptr;
  detail::Runtime runtime_;
  SelfSignals own_signals_;
};

}  // namespace collsim::sim
