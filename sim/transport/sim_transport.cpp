// From an action to a message.
#include "sim/transport/sim_transport.hpp"

#include <cmath>

#include "models/base/errors.hpp"
#include "models/machine/disturbance_params.hpp"

namespace collsim::sim {

using detail::MatchKey;

SimTransport::SimTransport(const RankMap& rank_map, EventQueue& queue, Flows& flows)
    : rank_map_(rank_map),
      machine_(rank_map.machine()),
      costs_(machine_.costs()),
      queue_(queue),
      flows_(flows),
      route_cache_(rank_map, flows),
      processors_(rank_map, queue),
      adapters_(rank_map, processors_),
      rail_symmetry_(machine_),
      offloads_(rank_map, queue, processors_, flows, rail_symmetry_,
                std::bind_front(&SimTransport::report_at, this)),
      thread_blocks_(rank_map, queue, processors_),
      page_faults_(machine_.cluster().system()),
      miss_time_(machine_.cluster().system().tracked(param::miss_time)),
      miss_latency_(machine_.cluster().system().tracked(param::miss_latency)),
      jitter_(machine_.cluster().system().tracked(param::jitter)),
      gpu_seats_(machine_.cluster().max_ranks_on_gpus()),
      adapter_queues_(rank_map.adapters()),
      last_receipts_(rank_map.ranks()),
      backlogs_(rank_map.point().overlap.computes ? rank_map.ranks() : 0),
      runtime_(rank_map.layout(), *this, *this, &offloads_),
      own_signals_(runtime_) {}

void SimTransport::report_to(MessageTracer& tracer) {
  tracer_ = &tracer;
  offloads_.report_to(tracer);
  runtime_.set_trace_hook(&tracer.action_tracer());
  flows_.count_into(tracer.trace().link_bytes);
}

void SimTransport::require_finished() const {
  if (!runtime_.finished()) throw RunError("deadlocks:{}", runtime_.describe_waits());
  if (const Message* message = unmatched_.any()) {
    throw RunError("leaves a message unreceived:\n  rank {} sends it at {} to rank {}",
                   number(message->key.from), detail::describe(message->where),
                   number(message->key.to));
  }
}

SimTransport::Message& SimTransport::new_message() {
  Message& message = messages_.take();
  message.network = this;
  message.outgoing = nullptr;
  message.incoming = nullptr;
  message.kind = Action::unused;
  message.costs.holds_slot = false;
  message.writer = ThreadBlocks::none;
  return message;
}

// A key's queue holds either messages that await a receive, or receives that await a message.
SimTransport::Message& SimTransport::pair_outgoing(Action& action) {
  const MatchKey key = MatchKey::outgoing(action);
  Message* message = unmatched_.front(key);
  if (message != nullptr && message->kind == Action::unused) {
    unmatched_.erase(*message);
    detail::require_same_shape(action, *message->incoming);
    return *message;
  }
  message = &new_message();
  message->key = key;
  unmatched_.push(*message);
  return *message;
}

void SimTransport::put(Action& action) {
  if (action.peer != action.rank) {
    begin(pair_outgoing(action), action);
  } else if (action.kind == Action::signal) {
    own_signals_.signal(action);
    runtime_.complete(action);
  } else {
    Message& message = new_message();
    message.key = MatchKey::outgoing(action);
    begin(message, action);
  }
}

void SimTransport::receive(Action& action) {
  if (action.kind == Action::wait_signal && action.peer == action.rank) {
    own_signals_.wait(action);
    return;
  }
  const MatchKey key = MatchKey::incoming(action);
  Message* message = unmatched_.front(key);
  if (message == nullptr || message->kind == Action::unused) {
    message = &new_message();
    message->key = key;
    message->incoming = &action;
    unmatched_.push(*message);
    return;
  }
  unmatched_.erase(*message);
  message->incoming = &action;
  message->drain_start = queue_.now();
  require_match(*message);
  if (message->stage != Stage::parked) return;
  if (message->costs.rendezvous) {
    message->stage = Stage::announced;
    advance(*message);
  } else {
    deliver(*message);
  }
}

// An eager send's action may be gone by the time that it is matched.
void SimTransport::require_match(const Message& message) {
  const Buffer& target = message.incoming->target;
  if (message.payload.count() == target.count() && message.payload.datatype() == target.datatype())
    return;
  Action sent;
  sent.kind = message.kind;
  sent.rank = message.key.from;
  sent.peer = message.key.to;
  sent.source = message.payload;
  sent.where = message.where;
  detail::require_same_shape(sent, *message.incoming);
}

void SimTransport::get(Action& action) {
  Message& message = new_message();
  message.key = MatchKey::incoming(action);
  begin(message, action);
}

RouteKind SimTransport::route_kind_of(const SendDescriptor& descriptor) const {
  if (descriptor.source.endpoint.node == descriptor.target.endpoint.node) return RouteKind::looped;
  if (descriptor.transfer.qp_type == QpType::ud) return RouteKind::staged;
  return rank_map_.is_striped(descriptor) ? RouteKind::striped : RouteKind::plain;
}

// Returns when its owner's core has made it ready.
Time SimTransport::prepare_buffer(Message& message, WorldRank owner, const Buffer& buffer,
                                  bool is_written) {
  const RegistrationCache::Price price =
      adapters_.registrations.use(owner, buffer, is_written, message.uses_umr);
  message.costs.latency += price.stall;
  return price.core == Time{} ? Time{} : processors_.occupy(owner, price.core);
}

void SimTransport::begin(Message& message, Action& action) {
  SendDescriptor descriptor = rank_map_.descriptor(action);
  Transfer& transfer = descriptor.transfer;
  message.outgoing = &action;
  message.kind = action.kind;
  message.payload = action.source;
  message.where = action.where;
  message.from = descriptor.source.endpoint;
  message.to = descriptor.target.endpoint;
  message.is_remote = transfer.locality == PeerLocality::other_node;
  message.route_kind = RouteKind::plain;
  Time ready = queue_.now();
  if (message.is_remote) {
    const Connections::Opening opening = adapters_.connections.open(descriptor);
    message.qp_type = transfer.qp_type = opening.qp_type;
    message.route_kind = route_kind_of(descriptor);
    ready = std::max(ready, opening.ready);
  }
  if (rank_map_.point().uses_rail_symmetry) [[unlikely]]
    rail_symmetry_.require_images(message.from, message.to, message.route_kind);
  const Route& route = route_cache_.plan(message, descriptor, message.costs);
  const MessageCosts& costs = message.costs;
  if (tracer_ != nullptr) tracer_->open(message, action, route);
  message.rtt = message.is_remote ? rtt_over(route, costs_) : Time{};
  message.uses_rdma = costs_.uses_rdma(transfer);

  if (message.uses_rdma && adapters_.registrations.matter()) {
    message.uses_umr = costs_.uses_umr(transfer);
    ready = std::max(ready, prepare_buffer(message, descriptor.source.rank, action.source, false));
    if (transfer.verb != Verb::send)
      ready = std::max(ready, prepare_buffer(message, descriptor.target.rank, action.target, true));
  }
  if (message.is_remote && jitter_() != Time{}) {
    const double draw = to_unit_interval(hash_mix(machine_.shape().seed << 32U, ++jitter_draws_));
    message.costs.latency += from_seconds(-to_seconds(jitter_()) * std::log(1 - draw));
  }
  if (transfer.locality == PeerLocality::same_node && !transfer.on_gpu &&
      processors_.speed(descriptor.target.rank) < 1) {
    message.costs.limit =
        std::min(costs.limit, costs_.copying(false)) * processors_.speed(descriptor.target.rank);
  }

  Time posted{};
  if (transfer.by_adapter) {
    // The host posts an adapter's schedule ahead, whenever its core was last free.
    posted = processors_.occupy_from(action.rank, {}, costs_.params().send_overhead());
  } else if (costs.holds_slot) {
    posted = thread_blocks_.write(action, route, message.is_remote, message.costs);
    if (!costs.rendezvous && action.kind == Action::send)
      message.writer = thread_blocks_.take_slot(action, message.costs);
    if (!costs.buffered) message.costs.push = {};
  } else if (costs.rendezvous || transfer.verb == Verb::get || costs.push == Time{}) {
    posted = processors_.occupy(action.rank, costs.post);
  } else {
    posted = processors_.start_pushing(action.rank, costs.post, message.costs);
  }
  if (reach(message, Stage::posted, std::max(ready, posted))) advance(message);
}

}  // namespace collsim::sim
