// From an action to a message, and the work that ranks do themselves.
#include "sim/network.hpp"

#include "models/units/errors.hpp"

namespace collsim::sim {

using detail::Channel;

Network::Network(const Machine& machine, const Layout& layout, Memory memory, EventQueue& queue,
                 Sharing& sharing)
    : machine_(machine),
      costs_(machine.costs()),
      memory_(memory),
      queue_(queue),
      sharing_(sharing),
      adapter_busy_until_(static_cast<std::size_t>(layout.nodes) *
                          static_cast<std::size_t>(layout.rails)),
      runtime_(layout, *this, *this) {
  ranks_.reserve(static_cast<std::size_t>(layout.ranks()));
  for (int rank = 0; rank < layout.ranks(); ++rank) {
    const NodeId node = machine.node_at(layout.node_of(WorldRank{rank}));
    ranks_.push_back({{node, static_cast<std::uint16_t>(layout.slot_of(WorldRank{rank}))}});
  }
}

Request Network::compute(Time duration) {
  if (duration == Time{}) return {};
  Action& action = runtime_.prepare(Action::pause, {});
  complete_at(action, occupy(action.rank, duration));
  return runtime_.request_for(action);
}

void Network::require_finished() const {
  if (!runtime_.finished()) throw RunError("deadlocks:{}", runtime_.describe_waits());
  if (const Message* message = unmatched_.any()) {
    throw RunError("leaves a message unreceived:\n  rank {} sends it at {} to rank {}",
                   number(message->channel.from), detail::describe(message->where),
                   number(message->channel.to));
  }
}

Network::Message& Network::new_message() {
  Message& message = messages_.take();
  message.network = this;
  message.outgoing = nullptr;
  message.incoming = nullptr;
  message.kind = Action::unused;
  return message;
}

// A channel's queue holds either messages that await a receive, or receives that await a message.
Network::Message& Network::pair_outgoing(Action& action) {
  const Channel channel = Channel::outgoing(action);
  Message* message = unmatched_.front(channel);
  if (message != nullptr && message->kind == Action::unused) {
    unmatched_.erase(*message);
    detail::require_same_shape(action, *message->incoming);
    return *message;
  }
  message = &new_message();
  message->channel = channel;
  unmatched_.push(*message);
  return *message;
}

void Network::receive(Action& action) {
  const Channel channel = Channel::incoming(action);
  Message* message = unmatched_.front(channel);
  if (message == nullptr || message->kind == Action::unused) {
    message = &new_message();
    message->channel = channel;
    message->incoming = &action;
    unmatched_.push(*message);
    return;
  }
  unmatched_.erase(*message);
  message->incoming = &action;
  message->drain_start = queue_.now();
  require_match(*message);
  if (message->stage != Message::Stage::parked) return;
  if (message->passage.rendezvous) {
    message->stage = Message::Stage::announced;
    advance(*message);
  } else {
    deliver(*message);
  }
}

// An eager send's action may be gone by the time that it is matched.
void Network::require_match(const Message& message) {
  const Buffer& target = message.incoming->target;
  if (message.payload.count() == target.count() && message.payload.datatype() == target.datatype())
    return;
  Action sent;
  sent.kind = message.kind;
  sent.rank = message.channel.from;
  sent.peer = message.channel.to;
  sent.source = message.payload;
  sent.where = message.where;
  detail::require_same_shape(sent, *message.incoming);
}

// The sender cannot know the receiver's memory, and takes it to be like its own.
void Network::send(Action& action) {
  Message& message = pair_outgoing(action);
  const Memory memory = action.source.memory();
  set_route(message, endpoint(action.rank, memory, action.rail),
            endpoint(action.peer, memory, action.rail));
  begin(message, action, Verb::send, action.kind == Action::send ? action.source.bytes() : 0);
}

void Network::put(Action& action) {
  Message& message = pair_outgoing(action);
  const bool is_signal = action.kind == Action::signal;
  set_route(message,
            endpoint(action.rank, is_signal ? memory_ : action.source.memory(), action.rail),
            endpoint(action.peer, is_signal ? memory_ : action.target.memory(), action.rail));
  begin(message, action, Verb::put, action.source.bytes());
}

void Network::get(Action& action) {
  Message& message = new_message();
  message.channel = Channel::incoming(action);
  set_route(message, endpoint(action.peer, action.source.memory(), action.rail),
            endpoint(action.rank, action.target.memory(), action.rail));
  begin(message, action, Verb::get, action.source.bytes());
}

void Network::set_route(Message& message, Endpoint from, Endpoint to) {
  message.from = from;
  message.to = to;
  machine_.route(from, to, route_);
  message.crossings.resize(route_.links.size());
  for (std::size_t hop = 0; hop < route_.links.size(); ++hop)
    message.crossings[hop].link = route_.links[hop];
}

void Network::begin(Message& message, Action& action, Verb verb, Bytes bytes) {
  message.outgoing = &action;
  message.kind = action.kind;
  message.payload = action.source;
  message.where = action.where;
  const Reach reach_of_ranks = reach_between(message.from, message.to);
  const bool moves_between_memories =
      reach_of_ranks == Reach::same_rank && message.from != message.to;
  message.passage = costs_.passage(verb, moves_between_memories ? Reach::same_node : reach_of_ranks,
                                   message.from.on_gpu || message.to.on_gpu, bytes, route_.latency);
  if (reach(message, Message::Stage::posted, occupy(action.rank, message.passage.post)))
    advance(message);
}

void Network::allocate(WorldRank rank, const Buffer& scratch, Where where) {
  if (scratch.memory() == Memory::gpu &&
      machine_.shape().ranks_per_node > machine_.cluster().gpus()) {
    throw RunError("needs a GPU for each rank:\n  rank {} asks at {} for scratch on one",
                   number(rank), detail::describe(where));
  }
}

void Network::copy(Action& action) {
  const Memory memory = action.target.memory();
  const Bytes bytes = action.source.bytes();
  if (action.source.memory() == memory) {
    complete_at(action, occupy_memory(action.rank, memory, queue_.now(),
                                      costs_.copying(memory == Memory::gpu).time_for(bytes)));
    return;
  }
  Message& message = new_message();
  message.outgoing = &action;
  message.kind = Action::copy;
  set_route(message, endpoint(action.rank, action.source.memory()), endpoint(action.rank, memory));
  message.passage = {.latency = route_.latency + costs_.staging(), .wire_bytes = bytes};
  message.stage = Message::Stage::posted;
  advance(message);
}

void Network::reduce(Action& action) {
  const Memory memory = action.target.memory();
  const Time duration = time_to_move(action.rank, action.source, memory) +
                        time_to_move(action.rank, action.operand, memory) +
                        costs_.reducing(memory == Memory::gpu).time_for(action.target.bytes());
  complete_at(action, occupy_memory(action.rank, memory, queue_.now(), duration));
}

Time Network::occupy_memory(WorldRank rank, Memory memory, Time start, Time duration) {
  if (memory == Memory::host || duration == Time{}) return occupy(rank, duration);
  Time& busy_until = ranks_[static_cast<std::size_t>(rank)].gpu_memory_busy_until;
  return busy_until = std::max(busy_until, start) + duration;
}

// For an operation that mixes host and GPU buffers: a copy between them, on an idle bus.
Time Network::time_to_move(WorldRank rank, const Buffer& data, Memory destination) {
  if (data.memory() == destination || data.empty()) return {};
  machine_.route(endpoint(rank, data.memory()), endpoint(rank, destination), route_);
  return route_.latency + costs_.staging() + route_.narrowest.time_for(data.bytes());
}

}  // namespace collsim::sim
