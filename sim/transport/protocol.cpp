// A message's way through its stages.
#include "sim/transport/sim_transport.hpp"

namespace collsim::sim {

void SimTransport::advance(Message& message) {
  const MessageCosts& costs = message.costs;
  for (bool goes_on = true; goes_on;) {
    if (tracer_ != nullptr) [[unlikely]]
      note_stage(message);
    switch (message.stage) {
      case Stage::posted:
        if (costs.buffered)
          complete_at(*std::exchange(message.outgoing, nullptr), queue_.now() + costs.push);
        goes_on = take_initiator(message, Stage::connected);
        break;
      case Stage::connected:
        goes_on = leave_adapter(message);
        break;
      case Stage::landed:
        goes_on = land(message);
        break;
      case Stage::announced:
        if (message.dci >= 0) give_back_initiator(message, queue_.now() + message.rtt / 2);
        message.stage = Stage::parked;
        goes_on = message.incoming != nullptr && answer(message);
        break;
      case Stage::answered:
        goes_on = take_initiator(message, Stage::reading);
        break;
      case Stage::reading:
        goes_on = costs.push == Time{}
                      ? reach(message, Stage::reached, queue_.now() + costs.control + costs.latency)
                      : reach(message, Stage::asked, queue_.now() + costs.control);
        break;
      case Stage::asked: {
        const Time start = costs.push == Time{}
                               ? queue_.now()
                               : processors_.start_pushing(message.key.from, {}, message.costs);
        goes_on = reach(message, Stage::reached, start + costs.latency);
        break;
      }
      case Stage::reached:
        goes_on = take_turn(message) && start_flow(message);
        break;
      default:
        arrive(message);
        return;
    }
  }
}

void SimTransport::note_stage(const Message& message) {
  if (message.kind == Action::copy) return;
  MessageRecord& trip = tracer_->trip(message);
  const Time now = queue_.now();
  if (message.stage == Stage::posted) trip.left = now;
  if (message.stage == Stage::announced && !trip.announced) trip.announced = now;
  if (message.stage == Stage::answered) trip.answered = now;
  if (message.stage == Stage::reached) trip.reached = now;
  if (message.stage != Stage::flowed) return;
  trip.flow_end = now;
  trip.costs = message.costs;
}

bool SimTransport::reach(Message& message, Stage stage, Time time) {
  message.stage = stage;
  if (time == queue_.now()) return true;
  queue_.schedule(message, time);
  return false;
}

// A rank's messages get theirs in order.
bool SimTransport::take_initiator(Message& message, Stage next) {
  message.stage = next;
  if (!adapters_.initiators.are_scarce() || !message.is_remote ||
      (next == Stage::reading && !message.uses_rdma))
    return true;
  const WorldRank rank = message.initiator().rank;
  const detail::MatchKey queue{.to = rank};
  if (wanting_initiators_.front(queue) == nullptr) {
    if (const auto grant =
            adapters_.initiators.take(rank, message.responder().rank, queue_.now(), message.rtt)) {
      message.dci = static_cast<std::int16_t>(grant->dci);
      return reach(message, next, std::max(grant->ready, queue_.now()));
    }
  }
  message.turn = {queue, nullptr, &message};
  wanting_initiators_.push(message.turn);
  return false;
}

void SimTransport::give_back_initiator(Message& message, Time acknowledged) {
  const WorldRank rank = message.initiator().rank;
  adapters_.initiators.give_back(rank, std::exchange(message.dci, -1), acknowledged);
  while (QueueEntry* turn = wanting_initiators_.front({.to = rank})) {
    Message& next = *turn->message;
    const auto grant = adapters_.initiators.take(rank, next.responder().rank, {}, next.rtt);
    if (!grant) return;
    wanting_initiators_.erase(*turn);
    next.dci = static_cast<std::int16_t>(grant->dci);
    queue_.schedule(next, std::max(grant->ready, queue_.now()));
  }
}

bool SimTransport::leave_adapter(Message& message) {
  const MessageCosts& costs = message.costs;
  Time time = queue_.now();
  if (message.is_remote && (costs.issue != Time{} || adapters_.connections.can_miss())) {
    const MessageEnd initiator = message.initiator();
    Time& free_at = adapter_queues_[rank_map_.adapter_of(initiator.endpoint)].outbound;
    const Time start = std::max(time, free_at);
    free_at = start + costs.issue * costs.packets;
    time = start + costs.issue;
    if (adapters_.connections.can_miss() &&
        adapters_.connections.misses_on_leaving(message.qp_type, initiator, message.responder(),
                                                message.dci)) {
      free_at += miss_time_();
      time += miss_latency_();
    }
  }
  const bool is_request = costs.rendezvous || message.kind == Action::get;
  return reach(message, Stage::landed, time + (is_request ? costs.control : costs.latency));
}

// What an idle adapter takes over a message is part of its latency already.
bool SimTransport::land(Message& message) {
  const MessageCosts& costs = message.costs;
  Time time = queue_.now();
  if (message.is_remote && (costs.issue != Time{} || adapters_.connections.can_miss())) {
    const MessageEnd responder = message.responder();
    Time& free_at = adapter_queues_[rank_map_.adapter_of(responder.endpoint)].inbound;
    time = std::max(time, free_at);
    free_at = time + costs_.params().message_gap() * costs.packets;
    if (adapters_.connections.can_miss() &&
        adapters_.connections.misses_on_landing(message.qp_type, message.initiator(), responder)) {
      free_at += miss_time_();
      time += miss_latency_();
    }
  }
  if (costs.rendezvous) return reach(message, Stage::announced, time);
  return reach(message, message.kind == Action::get ? Stage::asked : Stage::reached, time);
}

bool SimTransport::answer(Message& message) {
  if (Backlog* backlog = message.costs.answer != Time{} ? backlog_of(message.key.to) : nullptr) {
    backlog->announcements.push_back(&message);
    return false;
  }
  const bool registers = message.uses_rdma && adapters_.registrations.matter();
  const Time start =
      registers ? prepare_buffer(message, message.key.to, message.incoming->target, true) : Time{};
  const Action& incoming = *message.incoming;
  const Time faults =
      incoming.kind == Action::recv_reduce
          ? page_faults_.fill_inbox(incoming.rank, incoming.target.bytes(), call_of(incoming))
          : page_faults_.write(incoming.rank, incoming.target);
  return reach(message, Stage::answered,
               std::max(start, processors_.occupy(incoming.rank, message.costs.answer + faults)));
}

bool SimTransport::take_turn(Message& message) {
  if (!message.costs.in_order) return true;
  const auto rail = static_cast<std::uint64_t>(machine_.port_of(message.from).rail);
  message.turn = {{rail, message.key.from, message.key.to}, nullptr, &message};
  if (message.costs.in_turn) {
    const auto [low, high] = std::minmax(message.key.from, message.key.to);
    message.turn.key = {UINT64_MAX, low, high};
  }
  turns_.push(message.turn);
  return turns_.front(message.turn.key) == &message.turn;
}

Flow::Successor SimTransport::Message::successor() const {
  // On a key, one message follows another with no gap.
  if (!costs.holds_slot || !costs.in_order || !network->machine_.later_faults().empty()) return {};
  const QueueEntry* after = turn.next_queued;
  while (after != nullptr && after->key != turn.key) after = after->next_queued;
  if (after == nullptr) return {};
  Message& other = *after->message;
  if (other.from != from || other.to != to || other.route_kind != route_kind ||
      other.costs.limit != costs.limit)
    return {};
  return {&other, other.costs.wire_bytes};
}

bool SimTransport::start_flow(Message& message) {
  message.stage = Stage::flowed;
  message.drain_start = queue_.now();
  if (tracer_ != nullptr && message.kind != Action::copy)
    tracer_->trip(message).flow_start = queue_.now();
  message.limit = message.costs.limit;
  return !flows_.start(message, message.costs.wire_bytes);
}

void SimTransport::arrive(Message& message) {
  if (message.dci >= 0)
    give_back_initiator(message, queue_.now() + (message.is_pulled() ? Time{} : message.rtt / 2));
  if (message.costs.in_order) {
    turns_.erase(message.turn);
    const QueueEntry* next = turns_.front(message.turn.key);
    if (next != nullptr && start_flow(*next->message))
      queue_.schedule(*next->message, queue_.now());
  }
  const bool is_own_put = message.kind == Action::put && message.key.from == message.key.to;
  if (is_own_put) own_signals_.signal(*message.outgoing);
  if (message.kind == Action::copy || is_own_put) {
    complete_at(*message.outgoing, queue_.now());
    messages_.give_back(message);
    return;
  }
  if (message.kind == Action::get) message.incoming = std::exchange(message.outgoing, nullptr);
  if (message.outgoing != nullptr && (!message.costs.holds_slot || message.kind != Action::send))
    report_at(*std::exchange(message.outgoing, nullptr), queue_.now() + message.costs.control);
  message.stage = Stage::parked;
  if (message.incoming != nullptr) deliver(message);
}

void SimTransport::deliver(Message& message) {
  Action& action = *message.incoming;
  if (Backlog* backlog = backlog_of(action.rank); backlog != nullptr) {
    backlog->arrivals.push_back(&message);
    return;
  }
  if (tracer_ != nullptr)
    tracer_->trip(message).receiver = tracer_->action_tracer().number_of(action);
  if (message.outgoing != nullptr) report_at(*message.outgoing, queue_.now());
  if (message.costs.holds_slot)
    thread_blocks_.receive(action, message.writer, message.is_remote, message.costs);
  const Memory memory = action.target.memory();
  const Bytes bytes = action.kind == Action::get ? 0 : action.target.bytes();
  const bool reduces = action.kind == Action::recv_reduce;
  Time work = message.costs.deliver;
  Time drained{};
  if (message.costs.drain != Time{})
    drained = processors_.occupy_from(action.rank, message.drain_start, message.costs.drain);
  if (action.kind == Action::attach) {
    action.target = message.payload;
  } else if (bytes > 0) {
    if (message.payload.memory() != memory)
      work += time_to_move(action.rank, message.payload, memory);
    if (reduces) work += time_to_move(action.rank, action.operand, memory);
    // A kernel consumes data as it arrives; a core waits for all of it.
    if (memory == Memory::gpu) {
      const Bandwidth rate = reduces ? costs_.reducing(true) : costs_.copying(true);
      drained = std::max(drained, processors_.occupy_gpu_memory(action.rank, message.drain_start,
                                                                rate.time_for(bytes)));
    }
  }
  messages_.give_back(message);
  if (reduces && memory == Memory::host) {
    work_on_host(action,
                 work + costs_.host_reducing(call_of(action).uncached_share).time_for(bytes), true);
  } else {
    const Time done = std::max(drained, processors_.occupy(action.rank, work));
    last_receipts_[static_cast<std::size_t>(action.rank)] = done;
    complete_at(action, done);
  }
}

}  // namespace collsim::sim
