// A message's way through its stages.
#include "sim/network.hpp"

namespace collsim::sim {

void Network::advance(Message& message) {
  const Passage& passage = message.passage;
  for (bool goes_on = true; goes_on;) {
    if (scribe_ != nullptr) [[unlikely]]
      note_stage(message);
    switch (message.stage) {
      case Stage::posted:
        if (passage.buffered)
          complete_at(*std::exchange(message.outgoing, nullptr), queue_.now() + passage.push);
        goes_on = take_initiator(message, Stage::connected);
        break;
      case Stage::connected:
        goes_on = leave_adapter(message);
        break;
      case Stage::landed:
        goes_on = land(message);
        break;
      case Stage::announced:
        if (message.lane >= 0) give_back_initiator(message, queue_.now() + message.echo / 2);
        message.stage = Stage::parked;
        goes_on = message.incoming != nullptr && answer(message);
        break;
      case Stage::answered:
        goes_on = take_initiator(message, Stage::reading);
        break;
      case Stage::reading:
        goes_on =
            passage.push == Time{}
                ? reach(message, Stage::reached, queue_.now() + passage.control + passage.latency)
                : reach(message, Stage::asked, queue_.now() + passage.control);
        break;
      case Stage::asked: {
        const Time start = passage.push == Time{} ? queue_.now()
                                                  : processors_.start_pushing(message.channel.from,
                                                                              {}, message.passage);
        goes_on = reach(message, Stage::reached, start + passage.latency);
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

void Network::note_stage(const Message& message) {
  if (message.kind == Action::copy) return;
  Trip& trip = scribe_->trip(message);
  const Time now = queue_.now();
  if (message.stage == Stage::posted) trip.left = now;
  if (message.stage == Stage::announced && !trip.announced) trip.announced = now;
  if (message.stage == Stage::answered) trip.answered = now;
  if (message.stage == Stage::reached) trip.reached = now;
  if (message.stage != Stage::flowed) return;
  trip.flow_end = now;
  trip.passage = message.passage;
}

bool Network::reach(Message& message, Stage stage, Time time) {
  message.stage = stage;
  if (time == queue_.now()) return true;
  queue_.schedule(message, time);
  return false;
}

// A rank's messages get theirs in order.
bool Network::take_initiator(Message& message, Stage next) {
  message.stage = next;
  if (!adapters_.initiators.are_scarce() || !message.is_remote ||
      (next == Stage::reading && !message.uses_rdma))
    return true;
  const WorldRank rank = message.initiator().rank;
  const detail::Channel queue{.to = rank};
  if (wanting_initiators_.front(queue) == nullptr) {
    if (const auto grant =
            adapters_.initiators.take(rank, message.responder().rank, queue_.now(), message.echo)) {
      message.lane = static_cast<std::int16_t>(grant->lane);
      return reach(message, next, std::max(grant->ready, queue_.now()));
    }
  }
  message.turn = {queue, nullptr, &message};
  wanting_initiators_.push(message.turn);
  return false;
}

void Network::give_back_initiator(Message& message, Time acknowledged) {
  const WorldRank rank = message.initiator().rank;
  adapters_.initiators.give_back(rank, std::exchange(message.lane, -1), acknowledged);
  while (Turn* turn = wanting_initiators_.front({.to = rank})) {
    Message& next = *turn->message;
    const auto grant = adapters_.initiators.take(rank, next.responder().rank, {}, next.echo);
    if (!grant) return;
    wanting_initiators_.erase(*turn);
    next.lane = static_cast<std::int16_t>(grant->lane);
    queue_.schedule(next, std::max(grant->ready, queue_.now()));
  }
}

bool Network::leave_adapter(Message& message) {
  const Passage& passage = message.passage;
  Time time = queue_.now();
  if (message.is_remote && (passage.issue != Time{} || adapters_.connections.can_miss())) {
    const Party initiator = message.initiator();
    Time& free_at = adapter_queues_[seating_.adapter_of(initiator.endpoint)].outbound;
    const Time start = std::max(time, free_at);
    free_at = start + passage.issue * passage.packets;
    time = start + passage.issue;
    if (adapters_.connections.can_miss() &&
        adapters_.connections.misses_on_leaving(message.service, initiator, message.responder(),
                                                message.lane)) {
      free_at += miss_time_();
      time += miss_latency_();
    }
  }
  const bool is_request = passage.rendezvous || message.kind == Action::get;
  return reach(message, Stage::landed, time + (is_request ? passage.control : passage.latency));
}

// What an idle adapter takes over a message is part of its latency already.
bool Network::land(Message& message) {
  const Passage& passage = message.passage;
  Time time = queue_.now();
  if (message.is_remote && (passage.issue != Time{} || adapters_.connections.can_miss())) {
    const Party responder = message.responder();
    Time& free_at = adapter_queues_[seating_.adapter_of(responder.endpoint)].inbound;
    time = std::max(time, free_at);
    free_at = time + costs_.figures().message_gap() * passage.packets;
    if (adapters_.connections.can_miss() &&
        adapters_.connections.misses_on_landing(message.service, message.initiator(), responder)) {
      free_at += miss_time_();
      time += miss_latency_();
    }
  }
  if (passage.rendezvous) return reach(message, Stage::announced, time);
  return reach(message, message.kind == Action::get ? Stage::asked : Stage::reached, time);
}

bool Network::answer(Message& message) {
  if (Backlog* backlog =
          message.passage.answer != Time{} ? backlog_of(message.channel.to) : nullptr) {
    backlog->announcements.push_back(&message);
    return false;
  }
  const bool registers = message.uses_rdma && adapters_.registrations.matter();
  const Time start =
      registers ? prepare_buffer(message, message.channel.to, message.incoming->target, true)
                : Time{};
  const Action& incoming = *message.incoming;
  const Time faults =
      incoming.kind == Action::recv_reduce
          ? fresh_pages_.fill_inbox(incoming.rank, incoming.target.bytes(), call_of(incoming))
          : fresh_pages_.write(incoming.rank, incoming.target);
  return reach(message, Stage::answered,
               std::max(start, processors_.occupy(incoming.rank, message.passage.answer + faults)));
}

bool Network::take_turn(Message& message) {
  if (!message.passage.in_order) return true;
  const auto rail = static_cast<std::uint64_t>(machine_.port_of(message.from).rail);
  message.turn = {{rail, message.channel.from, message.channel.to}, nullptr, &message};
  if (message.passage.in_turn) {
    const auto [low, high] = std::minmax(message.channel.from, message.channel.to);
    message.turn.channel = {UINT64_MAX, low, high};
  }
  turns_.push(message.turn);
  return turns_.front(message.turn.channel) == &message.turn;
}

Flow::Heir Network::Message::heir() const {
  // On a channel, one message follows another with no gap.
  if (!passage.holds_slot || !passage.in_order || !network->machine_.later_faults().empty())
    return {};
  const Turn* after = turn.next_queued;
  while (after != nullptr && after->channel != turn.channel) after = after->next_queued;
  if (after == nullptr) return {};
  Message& other = *after->message;
  if (other.from != from || other.to != to || other.manner != manner ||
      other.passage.limit != passage.limit)
    return {};
  return {&other, other.passage.wire_bytes};
}

bool Network::start_flow(Message& message) {
  message.stage = Stage::flowed;
  message.drain_start = queue_.now();
  if (scribe_ != nullptr && message.kind != Action::copy)
    scribe_->trip(message).flow_start = queue_.now();
  message.limit = message.passage.limit;
  return !flows_.start(message, message.passage.wire_bytes);
}

void Network::arrive(Message& message) {
  if (message.lane >= 0)
    give_back_initiator(message, queue_.now() + (message.is_pulled() ? Time{} : message.echo / 2));
  if (message.passage.in_order) {
    turns_.erase(message.turn);
    const Turn* next = turns_.front(message.turn.channel);
    if (next != nullptr && start_flow(*next->message))
      queue_.schedule(*next->message, queue_.now());
  }
  const bool is_own_put = message.kind == Action::put && message.channel.from == message.channel.to;
  if (is_own_put) own_signals_.signal(*message.outgoing);
  if (message.kind == Action::copy || is_own_put) {
    complete_at(*message.outgoing, queue_.now());
    messages_.give_back(message);
    return;
  }
  if (message.kind == Action::get) message.incoming = std::exchange(message.outgoing, nullptr);
  if (message.outgoing != nullptr && (!message.passage.holds_slot || message.kind != Action::send))
    report_at(*std::exchange(message.outgoing, nullptr), queue_.now() + message.passage.control);
  message.stage = Stage::parked;
  if (message.incoming != nullptr) deliver(message);
}

void Network::deliver(Message& message) {
  Action& action = *message.incoming;
  if (Backlog* backlog = backlog_of(action.rank); backlog != nullptr) {
    backlog->arrivals.push_back(&message);
    return;
  }
  if (scribe_ != nullptr) scribe_->trip(message).receiver = scribe_->diary().number_of(action);
  if (message.outgoing != nullptr) report_at(*message.outgoing, queue_.now());
  if (message.passage.holds_slot)
    thread_blocks_.receive(action, message.writer, message.is_remote, message.passage);
  const Memory memory = action.target.memory();
  const Bytes bytes = action.kind == Action::get ? 0 : action.target.bytes();
  const bool reduces = action.kind == Action::recv_reduce;
  Time work = message.passage.deliver;
  Time drained{};
  if (message.passage.drain != Time{})
    drained = processors_.occupy_from(action.rank, message.drain_start, message.passage.drain);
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
