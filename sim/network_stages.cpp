// A message's way through its stages.
#include "sim/network.hpp"

namespace collsim::sim {

void Network::advance(Message& message) {
  using Stage = Message::Stage;
  const Passage& passage = message.passage;
  for (bool goes_on = true; goes_on;) {
    switch (message.stage) {
      case Stage::posted:
        goes_on = leave_adapter(message);
        break;
      case Stage::announced:
        message.stage = Stage::parked;
        goes_on = message.incoming != nullptr &&
                  reach(message, Stage::answered, occupy(message.channel.to, passage.answer));
        break;
      case Stage::answered:
        goes_on = reach(message, Stage::reached, queue_.now() + passage.control + passage.latency);
        break;
      case Stage::reached:
        goes_on = take_turn(message) && start_flow(message);
        break;
      default:
        arrive(message);
        return;
    }
  }
}

bool Network::reach(Message& message, Message::Stage stage, Time time) {
  message.stage = stage;
  if (time == queue_.now()) return true;
  queue_.schedule(message, time);
  return false;
}

bool Network::leave_adapter(Message& message) {
  const Passage& passage = message.passage;
  const bool is_get = message.kind == Action::get;
  if (passage.buffered) runtime_.complete(*std::exchange(message.outgoing, nullptr));
  Time time = queue_.now();
  if (passage.issue != Time{}) {
    const Port port = machine_.port_of(is_get ? message.to : message.from);
    const int adapter = number(port.node) * machine_.cluster().rails() + port.rail;
    Time& busy_until = adapter_busy_until_[static_cast<std::size_t>(adapter)];
    time = busy_until = std::max(time, busy_until) + passage.issue;
  }
  if (passage.rendezvous) return reach(message, Message::Stage::announced, time + passage.control);
  return reach(message, Message::Stage::reached,
               time + passage.latency + (is_get ? passage.control : Time{}));
}

bool Network::take_turn(Message& message) {
  if (!message.passage.in_order) return true;
  const auto rail = static_cast<std::uint64_t>(machine_.port_of(message.from).rail);
  message.turn = {{rail, message.channel.from, message.channel.to}, nullptr, &message};
  turns_.push(message.turn);
  return turns_.front(message.turn.channel) == &message.turn;
}

bool Network::start_flow(Message& message) {
  message.stage = Message::Stage::flowed;
  message.drain_start = queue_.now();
  if (message.passage.wire_bytes == 0 || message.crossings.empty()) return true;
  sharing_.start(message, message.passage.wire_bytes);
  return false;
}

void Network::arrive(Message& message) {
  if (message.passage.in_order) {
    turns_.erase(message.turn);
    const Turn* next = turns_.front(message.turn.channel);
    if (next != nullptr && start_flow(*next->message))
      queue_.schedule(*next->message, queue_.now());
  }
  if (message.kind == Action::get || message.kind == Action::copy) {
    complete_at(*message.outgoing, occupy(message.outgoing->rank, message.passage.deliver));
    messages_.give_back(message);
    return;
  }
  if (message.outgoing != nullptr)
    complete_at(*message.outgoing, queue_.now() + message.passage.control);
  message.stage = Message::Stage::parked;
  if (message.incoming != nullptr) deliver(message);
}

void Network::deliver(Message& message) {
  Action& action = *message.incoming;
  const Memory memory = action.target.memory();
  const Bytes bytes = action.target.bytes();
  const bool reduces = action.kind == Action::recv_reduce;
  Time work = message.passage.deliver;
  Time drained{};
  if (action.kind == Action::attach) {
    action.target = message.payload;
  } else if (bytes > 0) {
    if (message.payload.memory() != memory)
      work += time_to_move(action.rank, message.payload, memory);
    if (reduces) work += time_to_move(action.rank, action.operand, memory);
    // A kernel consumes data as it arrives; a core waits for all of it.
    if (memory == Memory::gpu) {
      const Bandwidth rate = reduces ? costs_.reducing(true) : costs_.copying(true);
      drained = occupy_memory(action.rank, memory, message.drain_start, rate.time_for(bytes));
    } else if (reduces) {
      work += costs_.reducing(false).time_for(bytes);
    }
  }
  complete_at(action, std::max(drained, occupy(action.rank, work)));
  messages_.give_back(message);
}

void Network::complete_at(Action& action, Time time) {
  if (time == queue_.now()) {
    runtime_.complete(action);
    return;
  }
  Completion& completion = completions_.take();
  completion.network = this;
  completion.action = &action;
  queue_.schedule(completion, time);
}

void Network::Completion::fire() {
  network->runtime_.complete(*action);
  network->completions_.give_back(*this);
}

}  // namespace collsim::sim
