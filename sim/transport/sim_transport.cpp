#include "sim/transport/sim_transport.hpp"

#include <cmath>

#include "models/base/errors.hpp"
#include "models/base/hash.hpp"
#include "models/machine/disturbance_params.hpp"

namespace collsim::sim {

SimTransport::SimTransport(const RankMap& rank_map, EventQueue& queue, Flows& flows, Hosts& hosts,
                           Nic& nic)
    : progress_(rank_map, queue, runtime_),
      executor_(rank_map, queue, flows, hosts, progress_, runtime_),
      context_{rank_map, queue, flows, hosts, nic, progress_, executor_, SelfSignals(runtime_)},
      route_cache_(rank_map, flows),
      offloads_(context_),
      jitter_(rank_map.system().tracked(param::jitter)),
      runtime_(rank_map.layout(), *this, executor_, &offloads_) {
  if (rank_map.symmetry().copies() > 1) tolerate_uneven_blocks();
  if (rank_map.symmetry().channel_step > 0) runtime_.make_channels_interchangeable();
  if (const Cycle channels = rank_map.symmetry().channels; channels.copies > 1)
    runtime_.run_only_channels(channels.period);
}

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
  message.followers = nullptr;
  message.sender_block = ThreadBlocks::no_block;
  return message;
}

// An eager send's Action may be freed before the match, so this rebuilds it for the error report.
void SimTransport::require_same_shape(const Message& message) const {
  const Buffer& target = message.incoming->target;
  if (message.kind != Action::send ||
      (message.payload.count() - target.count() + count_tolerance_ <= 2 * count_tolerance_ &&
       message.payload.datatype() == target.datatype()))
    return;
  Action sent;
  sent.kind = message.kind;
  sent.rank = message.key.from;
  sent.peer = message.key.to;
  sent.source = message.payload;
  sent.where = message.where;
  detail::require_same_shape(sent, *message.incoming);
}

// In a folded run the sender may not be simulated. The receive then takes the copy of its message
// that the sender's representative sends.
detail::MatchKey SimTransport::key_of_receive(const Action& action) const {
  detail::MatchKey key = detail::MatchKey::incoming(action);
  const Symmetry& symmetry = context_.rank_map.symmetry();
  if (symmetry.copies() == 1) return key;
  const Layout& layout = context_.rank_map.layout();
  const Symmetry::Rotation back = symmetry.to_representative(layout, key.from);
  if (back == Symmetry::Rotation{}) return key;
  key.context += runtime_.context_offset(symmetry.rotated_channel(action.channel, back)) -
                 runtime_.context_offset(action.channel);
  return {key.context, symmetry.rotated(layout, key.from, back),
          symmetry.rotated(layout, key.to, back)};
}

Message& SimTransport::match_send(Action& action) {
  const detail::MatchKey key = detail::MatchKey::outgoing(action);
  if (Message* posted = unmatched_.front(key);
      posted != nullptr && posted->kind == Action::unused) {
    unmatched_.erase(*posted);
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
  const detail::MatchKey key = key_of_receive(action);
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
  message.weight = action.weight;
  if (message.incoming != nullptr) require_same_shape(message);
  message.from = send.source.endpoint;
  message.to = send.target.endpoint;
  message.relay = send.relay;
  message.uses_nic = send.transfer.locality == PeerLocality::other_node;
  message.route_spec = {};
  message.copies = 1;

  Time ready = context_.queue.now();
  if (message.uses_nic) {
    const Nic::Connection connection = context_.nic.connect(send);
    message.qp_type = send.transfer.qp_type = connection.qp_type;
    message.route_spec = connection.route_spec;
    ready = std::max(ready, connection.ready);
  }
  const Route& route = route_cache_.find(message, send, message.costs);
  if (context_.tracer != nullptr) context_.tracer->record_send(message, route);

  if (action.depth > 0) look_for_cost_step(message, send.transfer, route);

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
  if (const int copies = rank_map.channel_copies(action); copies > 1)
    channel_copies_.add_to(message, copies);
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

void SimTransport::look_for_cost_step(const Message& message, Transfer transfer,
                                      const Route& route) {
  constexpr double max_step = 1.02;
  if (transfer.bytes == 0 ||
      !sizes_in_loops_.insert(4 * transfer.bytes + static_cast<Bytes>(transfer.locality)).second)
    return;
  transfer.bytes -= size_of(message.payload.datatype());
  const MessageCosts smaller = context_.rank_map.machine().costs().message_costs(transfer, route);
  const auto [least, most] =
      std::minmax({smaller.idle_time(route), message.costs.idle_time(route)});
  // On a machine without overheads, the element itself may be much of the cost.
  const Time of_element = route.narrowest().time_for(2 * size_of(message.payload.datatype()));
  has_met_cost_step_ |= smaller.protocol != message.costs.protocol ||
                        to_seconds(most - of_element) > max_step * to_seconds(least);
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
