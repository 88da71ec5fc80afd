#include "sim/transport/sim_transport.hpp"

#include <cmath>

#include "models/base/errors.hpp"
#include "models/base/hash.hpp"
#include "models/machine/disturbance_params.hpp"

namespace collsim::sim {
namespace {

// An eager send's Action may be freed before the match, so this rebuilds it for the error report.
void require_same_shape(const Message& message) {
  const Buffer& target = message.incoming->target;
  if (message.payload.count() == target.count() && message.payload.datatype() == target.datatype())
    return;
  detail::Action sent;
  sent.kind = message.kind;
  sent.rank = message.key.from;
  sent.peer = message.key.to;
  sent.source = message.payload;
  sent.where = message.where;
  detail::require_same_shape(sent, *message.incoming);
}

}  // namespace

SimTransport::SimTransport(const RankMap& rank_map, EventQueue& queue, Flows& flows, Hosts& hosts,
                           Nic& nic)
    : progress_(rank_map, queue, runtime_),
      executor_(rank_map, queue, flows, hosts, progress_, runtime_),
      context_{rank_map, queue, flows, hosts, nic, progress_, executor_, SelfSignals(runtime_)},
      route_cache_(rank_map, flows),
      rail_symmetry_(rank_map.machine()),
      offloads_(context_, rail_symmetry_),
      jitter_(rank_map.system().tracked(param::jitter)),
      runtime_(rank_map.layout(), *this, executor_, &offloads_) {}

void SimTransport::set_tracer(MessageTracer& tracer) {
  context_.tracer = &tracer;
  context_.flows.count_into(tracer.trace().link_bytes);
  runtime_.set_trace_hook(&tracer.action_tracer());
}

void SimTransport::require_finished() const {
  if (!runtime_.finished()) throw RunError("deadlocks:{}", runtime_.describe_waits());
  if (const Message* message = unmatched_.any()) {
    throw RunError("leaves a message unreceived:\n  rank {} sends it at {} to rank {}",
                   number(message->key.from), detail::describe(message->where),
                   number(message->key.to));
  }
}

Message& SimTransport::new_message(const detail::MatchKey& key) {
  Message& message = context_.messages.take();
  message.key = key;
  message.outgoing = message.incoming = nullptr;
  message.kind = Action::unused;
  message.is_read = message.is_back_to_back = false;
  message.sender_block = ThreadBlocks::no_block;
  return message;
}

Message& SimTransport::match_send(Action& action) {
  const detail::MatchKey key = detail::MatchKey::outgoing(action);
  if (Message* posted = unmatched_.front(key);
      posted != nullptr && posted->kind == Action::unused) {
    unmatched_.erase(*posted);
    detail::require_same_shape(action, *posted->incoming);
    return *posted;
  }
  Message& message = new_message(key);
  unmatched_.push(message);
  return message;
}

void SimTransport::receive(Action& action) {
  if (action.kind == Action::wait_signal && action.peer == action.rank) {
    context_.self_signals.wait(action);
    return;
  }
  const detail::MatchKey key = detail::MatchKey::incoming(action);
  Message* message = unmatched_.front(key);
  if (message == nullptr || message->kind == Action::unused) {
    message = &new_message(key);
    message->incoming = &action;
    unmatched_.push(*message);
    return;
  }
  unmatched_.erase(*message);
  message->incoming = &action;
  message->receive_start = context_.queue.now();
  require_same_shape(*message);
  if (message->stage == Stage::unexpected) message->protocol->on_match(*message);
}

void SimTransport::put(Action& action) {
  if (action.peer != action.rank) {
    start(match_send(action), action);
  } else if (action.kind == Action::signal) {
    context_.self_signals.signal(action);
    runtime_.complete(action);
  } else {
    start(new_message(detail::MatchKey::outgoing(action)), action);
  }
}

void SimTransport::start(Message& message, Action& action) {
  const RankMap& rank_map = context_.rank_map;

  SendDescriptor send = rank_map.describe(action);
  message.outgoing = &action;
  message.kind = action.kind;
  message.payload = action.source;
  message.where = action.where;
  message.from = send.source.endpoint;
  message.to = send.target.endpoint;
  message.uses_nic = send.transfer.locality == PeerLocality::other_node;
  message.route_kind = RouteKind::plain;

  Time ready = context_.queue.now();
  if (message.uses_nic) {
    const Nic::Connection connection = context_.nic.connect(send);
    message.qp_type = send.transfer.qp_type = connection.qp_type;
    message.route_kind = connection.route_kind;
    ready = std::max(ready, connection.ready);
  }
  if (rank_map.point().uses_rail_symmetry) [[unlikely]]
    rail_symmetry_.check_route(message.from, message.to, message.route_kind);
  const Route& route = route_cache_.find(message, send, message.costs);
  if (context_.tracer != nullptr) context_.tracer->record_send(message, route);

  if (message.costs.uses_rdma) ready = std::max(ready, register_buffers(message, send));
  add_disturbances(message, send);

  MessageProtocol& protocol = protocol_for(message);
  message.protocol = &protocol;
  // Under CORE-Direct the core posts the NIC's whole schedule in advance. So the overhead is
  // charged from when the core was last free, which may be in the past.
  const Time posted =
      send.transfer.by_adapter
          ? context_.hosts.processors.occupy_from(
                action.rank, {}, rank_map.machine().costs().params().send_overhead())
          : protocol.post(message, route);
  if (protocol.enter(message, Stage::posted, std::max(ready, posted))) protocol.advance(message);
}

// The receiver of a rendezvous registers its own buffer later, when it handles the RTS.
Time SimTransport::register_buffers(Message& message, const SendDescriptor& send) {
  const Action& action = *message.outgoing;

  const Time source = context_.nic.register_buffer(message, send.source.rank, action.source, false);
  if (send.transfer.verb == Verb::send) return source;
  return std::max(source,
                  context_.nic.register_buffer(message, send.target.rank, action.target, true));
}

// Jitter delays a message between nodes, and a slow receiver holds back a copy within a node.
void SimTransport::add_disturbances(Message& message, const SendDescriptor& send) {
  const Machine& machine = context_.rank_map.machine();
  if (message.uses_nic && jitter_() != Time{}) {
    const double draw = to_unit_interval(hash_mix(machine.shape().seed << 32U, ++jitter_draws_));
    message.costs.add_latency(from_seconds(-to_seconds(jitter_()) * std::log(1 - draw)));
  }
  if (send.transfer.locality != PeerLocality::same_node || send.transfer.on_gpu) return;
  if (const double speed = context_.hosts.processors.speed(send.target.rank); speed < 1)
    message.costs.slow_receiver(machine.costs().copying(false), speed);
}

MessageProtocol& SimTransport::protocol_for(const Message& message) {
  const MessageCosts& costs = message.costs;
  if (costs.is_rendezvous()) return rendezvous_.select(costs);
  if (costs.protocol != ProtocolKind::one_sided) return eager_.select(costs);
  return message.kind == Action::get ? get_.select(costs) : put_.select(costs);
}

}  // namespace collsim::sim
