// From an action to a message.
#include "sim/network.hpp"

#include <cmath>

#include "models/machine/disturbance_params.hpp"
#include "models/units/errors.hpp"

namespace collsim::sim {

using detail::Channel;

Network::Network(const Seating& seating, EventQueue& queue, Flows& flows)
    : seating_(seating),
      machine_(seating.machine()),
      costs_(machine_.costs()),
      queue_(queue),
      flows_(flows),
      itineraries_(seating, flows),
      processors_(seating, queue),
      adapters_(seating, processors_),
      mirror_(machine_),
      offloads_(seating, queue, processors_, flows, mirror_,
                std::bind_front(&Network::report_at, this)),
      thread_blocks_(seating, queue, processors_),
      fresh_pages_(machine_.cluster().system()),
      miss_time_(machine_.cluster().system().tracked(param::miss_time)),
      miss_latency_(machine_.cluster().system().tracked(param::miss_latency)),
      jitter_(machine_.cluster().system().tracked(param::jitter)),
      gpu_seats_(machine_.cluster().most_ranks_on_gpus()),
      adapter_queues_(seating.adapters()),
      last_receipts_(seating.ranks()),
      backlogs_(seating.point().overlap.computes ? seating.ranks() : 0),
      runtime_(seating.layout(), *this, *this, &offloads_),
      own_signals_(runtime_) {}

void Network::report_to(Scribe& scribe) {
  scribe_ = &scribe;
  offloads_.report_to(scribe);
  runtime_.show_to(&scribe.diary());
  flows_.count_into(scribe.journal().link_bytes);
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
  message.passage.holds_slot = false;
  message.writer = ThreadBlocks::none;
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

void Network::put(Action& action) {
  if (action.peer != action.rank) {
    begin(pair_outgoing(action), action);
  } else if (action.kind == Action::signal) {
    own_signals_.signal(action);
    runtime_.complete(action);
  } else {
    Message& message = new_message();
    message.channel = Channel::outgoing(action);
    begin(message, action);
  }
}

void Network::receive(Action& action) {
  if (action.kind == Action::wait_signal && action.peer == action.rank) {
    own_signals_.wait(action);
    return;
  }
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
  if (message->stage != Stage::parked) return;
  if (message->passage.rendezvous) {
    message->stage = Stage::announced;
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

void Network::get(Action& action) {
  Message& message = new_message();
  message.channel = Channel::incoming(action);
  begin(message, action);
}

Manner Network::manner_of(const Dispatch& dispatch) const {
  if (dispatch.source.endpoint.node == dispatch.target.endpoint.node) return Manner::looped;
  if (dispatch.transfer.service == Service::ud) return Manner::staged;
  return seating_.is_striped(dispatch) ? Manner::striped : Manner::plain;
}

// Returns when its owner's core has made it ready.
Time Network::prepare_buffer(Message& message, WorldRank owner, const Buffer& buffer,
                             bool is_written) {
  const Registrations::Price price =
      adapters_.registrations.use(owner, buffer, is_written, message.uses_umr);
  message.passage.latency += price.stall;
  return price.core == Time{} ? Time{} : processors_.occupy(owner, price.core);
}

void Network::begin(Message& message, Action& action) {
  Dispatch dispatch = seating_.dispatch(action);
  Transfer& transfer = dispatch.transfer;
  message.outgoing = &action;
  message.kind = action.kind;
  message.payload = action.source;
  message.where = action.where;
  message.from = dispatch.source.endpoint;
  message.to = dispatch.target.endpoint;
  message.is_remote = transfer.reach == Reach::other_node;
  message.manner = Manner::plain;
  Time ready = queue_.now();
  if (message.is_remote) {
    const Connections::Opening opening = adapters_.connections.open(dispatch);
    message.service = transfer.service = opening.service;
    message.manner = manner_of(dispatch);
    ready = std::max(ready, opening.ready);
  }
  if (seating_.point().is_mirrored) [[unlikely]]
    mirror_.require_images(message.from, message.to, message.manner);
  const Route& route = itineraries_.plan(message, dispatch, message.passage);
  const Passage& passage = message.passage;
  if (scribe_ != nullptr) scribe_->open(message, action, route);
  message.echo = message.is_remote ? echo_over(route, costs_) : Time{};
  message.uses_rdma = costs_.uses_rdma(transfer);

  if (message.uses_rdma && adapters_.registrations.matter()) {
    message.uses_umr = costs_.uses_umr(transfer);
    ready = std::max(ready, prepare_buffer(message, dispatch.source.rank, action.source, false));
    if (transfer.verb != Verb::send)
      ready = std::max(ready, prepare_buffer(message, dispatch.target.rank, action.target, true));
  }
  if (message.is_remote && jitter_() != Time{}) {
    const double draw = to_unit_interval(scramble(machine_.shape().seed << 32U, ++jitter_draws_));
    message.passage.latency += from_seconds(-to_seconds(jitter_()) * std::log(1 - draw));
  }
  if (transfer.reach == Reach::same_node && !transfer.on_gpu &&
      processors_.speed(dispatch.target.rank) < 1) {
    message.passage.limit =
        std::min(passage.limit, costs_.copying(false)) * processors_.speed(dispatch.target.rank);
  }

  Time posted{};
  if (transfer.by_adapter) {
    // The host posts an adapter's schedule ahead, whenever its core was last free.
    posted = processors_.occupy_from(action.rank, {}, costs_.figures().send_overhead());
  } else if (passage.holds_slot) {
    posted = thread_blocks_.write(action, route, message.is_remote, message.passage);
    if (!passage.rendezvous && action.kind == Action::send)
      message.writer = thread_blocks_.take_slot(action, message.passage);
    if (!passage.buffered) message.passage.push = {};
  } else if (passage.rendezvous || transfer.verb == Verb::get || passage.push == Time{}) {
    posted = processors_.occupy(action.rank, passage.post);
  } else {
    posted = processors_.start_pushing(action.rank, passage.post, message.passage);
  }
  if (reach(message, Stage::posted, std::max(ready, posted))) advance(message);
}

}  // namespace collsim::sim
