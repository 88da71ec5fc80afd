#pragma once

#include "sim/nic/nic.hpp"
#include "sim/transport/local_executor.hpp"
#include "sim/transport/message_tracer.hpp"
#include "sim/transport/self_signals.hpp"

namespace collsim::sim {

// What all protocols of one simulation share.
struct ProtocolContext {
  const RankMap& rank_map;
  EventQueue& queue;
  Flows& flows;
  Hosts& hosts;
  Nic& nic;
  HostProgress& progress;
  LocalExecutor& executor;
  SelfSignals self_signals;
  std::vector<Time> last_receipts = std::vector<Time>(rank_map.ranks());
  detail::Pool<Message> messages{};
  detail::Matcher<QueueEntry> send_queues{};  // of ordered messages, one for each connection
  MessageTracer* tracer = nullptr;
};

// Takes a message through its stages. A subclass gives the order of the stages, and this class has
// the steps that they share.
class MessageProtocol {
 public:
  explicit MessageProtocol(ProtocolContext& context) : context_(context), queue_(context.queue) {}
  virtual ~MessageProtocol() = default;

  // Occupies the initiator's core or thread block. Returns the time at which the message is handed
  // over to the NIC, or to shared memory or NVLink.
  virtual Time post(Message& message, const Route& route) = 0;
  // Runs from `message.stage` until the message has to wait.
  virtual void advance(Message& message) = 0;
  // Continues an unexpected message whose receive is now posted.
  virtual void on_match(Message& message) { deliver(message); }
  // Completes the receive of a message whose data has arrived, and frees the message.
  void deliver(Message& message);

  // Sets the next stage. True if that begins now; otherwise the message is scheduled for `time`.
  bool enter(Message& message, Stage stage, Time time) {
    message.stage = stage;
    if (context_.tracer != nullptr) [[unlikely]]
      context_.tracer->record_stage(message, time);
    if (time == queue_.now()) return true;
    queue_.schedule(message, time);
    return false;
  }

 protected:
  // Like `enter`, these return true if the next stage begins now, and false if the message waits.
  bool acquire_qp(Message& message, Stage next) {
    message.stage = next;
    const Time ready = message.uses_nic ? context_.nic.acquire_qp(message) : queue_.now();
    return ready != EventQueue::never && enter(message, next, ready);
  }
  bool send_first_packet(Message& message, Time latency) {
    const Time sent = message.uses_nic ? context_.nic.transmit(message) : queue_.now();
    return enter(message, Stage::first_packet_arrived, sent + latency);
  }
  bool accept_first_packet(Message& message, Stage next) {
    return enter(message, next, message.uses_nic ? context_.nic.receive(message) : queue_.now());
  }
  bool serve_read(Message& message);
  bool send_data(Message& message);

  // When the last byte arrives, `advance` calls `end_flow` and then `arrive`.
  void end_flow(Message& message);
  virtual void arrive(Message& message);

  // A send completes when its acknowledgement or FIN comes back.
  virtual void complete_send(Message& message);
  virtual void before_delivery(Message& /*message*/) {}

  ProtocolContext& context_;
  EventQueue& queue_;

 private:
  bool start_flow(Message& message);
  // The followers of a message have no record of their own.
  [[nodiscard]] bool is_traced(const Message& message) const {
    return context_.tracer != nullptr && message.kind != detail::Action::unused;
  }
};

}  // namespace collsim::sim
