#pragma once

#include <vector>

#include "algorithms/core/matcher.hpp"
#include "algorithms/core/runtime.hpp"
#include "sim/sharing.hpp"

namespace collsim::sim {

// The simulated back end: it plays each message's stages, as Costs gives them, against the clock.
class Network final : detail::Wire, detail::Executor {
 public:
  Network(const Machine& machine, const Layout& layout, Memory memory, EventQueue& queue,
          Sharing& sharing);

  [[nodiscard]] detail::Runtime& runtime() { return runtime_; }
  // Keeps the running rank's processor busy for that long.
  Request compute(Time duration);
  // Throws a RunError if a rank still waits, or a message was never received.
  void require_finished() const;

 private:
  using Action = detail::Action;
  struct Message;

  // A message's place among those of its connection.
  struct Turn {
    detail::Channel channel;
    Turn* next_queued = nullptr;
    Message* message = nullptr;
  };

  // Made by whichever end posts first. `stage` is what will have happened when it next fires; it
  // is parked while it can do nothing until the receive is posted.
  struct Message final : Flow {
    enum class Stage : std::uint8_t { posted, announced, answered, reached, flowed, parked };

    Network* network = nullptr;
    detail::Channel channel;
    Message* next_queued = nullptr;
    Action* outgoing = nullptr;  // null again once it is complete
    Action* incoming = nullptr;
    Action::Kind kind = Action::unused;  // the initiator's
    Stage stage = Stage::posted;
    Passage passage;
    Time drain_start{};  // the later of the first byte and the posting of the receive
    Buffer payload;
    Where where;
    Turn turn;

    void fire() override { network->advance(*this); }
  };

  struct Completion final : Event {
    Network* network = nullptr;
    Action* action = nullptr;
    void fire() override;
  };

  struct Rank {
    Endpoint host;
    Time busy_until{};
    Time gpu_memory_busy_until{};
  };

  void send(Action& action) override;
  void receive(Action& action) override;
  void put(Action& action) override;
  void get(Action& action) override;
  void allocate(WorldRank rank, const Buffer& scratch, Where where) override;
  void release(WorldRank /*rank*/, const Buffer& /*scratch*/) override {}
  void copy(Action& action) override;
  void reduce(Action& action) override;

  Message& new_message();
  Message& pair_outgoing(Action& action);
  void set_route(Message& message, Endpoint from, Endpoint to);
  void begin(Message& message, Action& action, Verb verb, Bytes bytes);
  static void require_match(const Message& message);

  void advance(Message& message);
  // True if that time has come already, so that the caller is to go straight on.
  bool reach(Message& message, Message::Stage stage, Time time);
  bool leave_adapter(Message& message);
  bool take_turn(Message& message);
  bool start_flow(Message& message);
  void arrive(Message& message);
  void deliver(Message& message);

  [[nodiscard]] Endpoint endpoint(WorldRank rank, Memory memory, std::int8_t rail = -1) const {
    const Endpoint host = ranks_[static_cast<std::size_t>(rank)].host;
    return {host.node, host.slot, memory == Memory::gpu, rail};
  }
  // Queues work on the rank's processor, and returns when it ends.
  Time occupy(WorldRank rank, Time duration) {
    if (duration == Time{}) return queue_.now();
    Time& busy_until = ranks_[static_cast<std::size_t>(rank)].busy_until;
    return busy_until = std::max(busy_until, queue_.now()) + duration;
  }
  // The same for a copy or a reduction. On a GPU it may have begun earlier, and delays no send.
  Time occupy_memory(WorldRank rank, Memory memory, Time start, Time duration);
  Time time_to_move(WorldRank rank, const Buffer& data, Memory destination);
  void complete_at(Action& action, Time time);

  const Machine& machine_;
  const Costs& costs_;
  Memory memory_;
  EventQueue& queue_;
  Sharing& sharing_;
  std::vector<Rank> ranks_;
  std::vector<Time> adapter_busy_until_;
  detail::Pool<Message> messages_;
  detail::Pool<Completion> completions_;
  detail::Matcher<Message> unmatched_;
  detail::Matcher<Turn> turns_;
  Route route_;
  detail::Runtime runtime_;
};

}  // namespace collsim::sim
