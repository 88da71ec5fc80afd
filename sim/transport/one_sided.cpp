#include "sim/transport/one_sided.hpp"

#include <utility>

namespace collsim::sim {

// A rank's put to itself is never matched. It only signals the rank's other fibers.
void PutProtocol::arrive(Message& message) {
  if (message.key.from != message.key.to) {
    EagerProtocol::arrive(message);
    return;
  }
  context_.self_signals.signal(*message.outgoing);
  context_.progress.complete_at(*message.outgoing, queue_.now());
  context_.messages.give_back(message);
}

Time GetProtocol::post(Message& message, const Route& /*route*/) {
  return context_.hosts.processors.occupy(message.key.to, message.costs.post);
}

void GetProtocol::advance(Message& message) {
  switch (message.stage) {
    case Stage::posted:
      message.is_read = true;
      if (!acquire_qp(message, Stage::qp_ready)) return;
      [[fallthrough]];
    case Stage::qp_ready:
      if (!send_first_packet(message, message.costs.control_latency)) return;
      [[fallthrough]];
    case Stage::first_packet_arrived:
      if (!accept_first_packet(message, Stage::read_arrived)) return;
      [[fallthrough]];
    case Stage::read_arrived:
      if (!serve_read(message)) return;
      [[fallthrough]];
    case Stage::first_byte:
      if (!send_data(message)) return;
      [[fallthrough]];
    default:
      end_flow(message);
      // The get is its own receive.
      message.incoming = std::exchange(message.outgoing, nullptr);
      deliver(message);
  }
}

}  // namespace collsim::sim
