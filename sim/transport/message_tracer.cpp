#include "sim/transport/message_tracer.hpp"

namespace collsim::sim {

void MessageTracer::record_send(const Message& message, const Route& route) {
  in_flight_[&message] = trace_.messages.size();
  trace_.messages.push_back({.sender = action_tracer_.id_of(*message.outgoing),
                             .narrowest = route.narrowest(),
                             .from = message.from,
                             .to = message.to,
                             .hops = route.hops});
}

void MessageTracer::record_stage(const Message& message, Time time) {
  MessageRecord& record = record_of(message);
  if (message.stage == Stage::posted) record.posted = time;
  if (message.stage == Stage::rts_arrived) record.rts_arrived = time;
  if (message.stage == Stage::rts_handled) record.rts_handled = time;
  if (message.stage == Stage::first_byte) record.first_byte = time;
  if (message.stage != Stage::last_byte) return;
  record.flow_end = time;
  record.costs = message.costs;
}

void MessageTracer::record_receive(const Message& message) {
  record_of(message).receiver = action_tracer_.id_of(*message.incoming);
}

RunTrace MessageTracer::finish() {
  trace_.actions = action_tracer_.take();
  return std::move(trace_);
}

}  // namespace collsim::sim
