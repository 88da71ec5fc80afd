#include "sim/transport/protocol.hpp"

#include <algorithm>
#include <utility>

namespace collsim::sim {

using detail::Action;

void Message::fire() { protocol->advance(*this); }

Flow::Successor Message::successor() const {
  if (!is_back_to_back) return {};
  const QueueEntry* after = queue_entry.next_queued;
  while (after != nullptr && after->key != queue_entry.key) after = after->next_queued;
  if (after == nullptr) return {};
  WorkRequest& follower = *after->request;
  if (follower.from != from || follower.to != to || follower.route_spec != route_spec ||
      follower.costs.limit != costs.limit)
    return {};
  return {&follower, follower.costs.wire_bytes};
}

// The source's NIC answers a read by itself. Over UD, the source's core must copy the data.
bool MessageProtocol::serve_read(Message& message) {
  const Time start =
      message.costs.sender_copy == Time{}
          ? queue_.now()
          : context_.hosts.processors.start_sender_copy(message.key.from, {}, message.costs);
  return enter(message, Stage::first_byte, start + message.costs.latency);
}

// An ordered message queues on its connection until `end_flow` of the message ahead starts it.
bool MessageProtocol::send_data(Message& message) {
  if (message.costs.ordering != Ordering::none) {
    const auto rail =
        static_cast<std::uint64_t>(context_.rank_map.machine().port_of(message.from).rail);
    QueueEntry& entry =
        message.queue_entry = {{rail, message.key.from, message.key.to}, nullptr, &message};
    if (message.costs.ordering == Ordering::half_duplex) {
      const auto [low, high] = std::minmax(message.key.from, message.key.to);
      entry.key = {UINT64_MAX, low, high};
    }
    context_.send_queues.push(entry);
    if (Message* followers = message.followers)
      context_.send_queues.push(followers->queue_entry = {entry.key, nullptr, followers});
    if (context_.send_queues.front(entry.key) != &entry) return false;
  }
  return start_flow(message);
}

// True if the flow takes no time. Otherwise the solver fires the message at its last byte.
bool MessageProtocol::start_flow(Message& message) {
  message.stage = Stage::last_byte;
  message.receive_start = queue_.now();
  message.limit = message.costs.limit;
  if (is_traced(message)) context_.tracer->record_of(message).flow_start = queue_.now();
  return !context_.flows.start(message, message.costs.wire_bytes);
}

void MessageProtocol::end_flow(Message& message) {
  context_.flows.end(message);
  if (is_traced(message)) [[unlikely]]
    context_.tracer->record_stage(message, queue_.now());
  // An RDMA READ needs no separate acknowledgement, so its queue pair is free at the last byte.
  if (message.shared_qp >= 0)
    context_.nic.release_qp(message,
                            queue_.now() + (message.is_read ? Time{} : message.costs.rtt / 2));
  if (message.costs.ordering == Ordering::none) return;
  context_.send_queues.erase(message.queue_entry);
  if (const QueueEntry* entry = context_.send_queues.front(message.queue_entry.key)) {
    auto& next = static_cast<Message&>(*entry->request);
    if (start_flow(next)) queue_.schedule(next, queue_.now());
  }
}

void MessageProtocol::arrive(Message& message) {
  if (message.outgoing != nullptr) complete_send(message);
  message.stage = Stage::unexpected;
  if (message.incoming != nullptr) deliver(message);
}

void MessageProtocol::complete_send(Message& message) {
  context_.progress.complete_when_polled(*std::exchange(message.outgoing, nullptr),
                                         queue_.now() + message.costs.control_latency);
}

void MessageProtocol::deliver(Message& message) {
  Action& receive = *message.incoming;
  if (DeferredEvents* deferred = context_.progress.deferred_for(receive.rank)) {
    deferred->arrivals.push_back(&message);
    return;
  }
  if (context_.tracer != nullptr) context_.tracer->record_receive(message);
  before_delivery(message);
  if (receive.kind == Action::attach) receive.target = message.payload;
  const auto rank = static_cast<std::size_t>(receive.rank);
  if (const Time end = context_.executor.finish_receive(message); end != EventQueue::never)
    context_.last_receipts[rank] = end;
  context_.messages.give_back(message);
}

}  // namespace collsim::sim
