#include "sim/transport/eager.hpp"

#include <utility>

namespace collsim::sim {

Time EagerProtocol::post(Message& message, const Route& /*route*/) {
  return context_.hosts.processors.start_sender_copy(message.key.from, message.costs.post,
                                                     message.costs);
}

void EagerProtocol::advance(Message& message) {
  const MessageCosts& costs = message.costs;
  switch (message.stage) {
    case Stage::posted:
      if (costs.is_buffered())
        context_.progress.complete_at(*std::exchange(message.outgoing, nullptr),
                                      queue_.now() + costs.sender_copy);
      if (!acquire_qp(message, Stage::qp_ready)) return;
      [[fallthrough]];
    case Stage::qp_ready:
      if (!send_first_packet(message, costs.latency)) return;
      [[fallthrough]];
    case Stage::first_packet_arrived:
      if (!accept_first_packet(message, Stage::first_byte)) return;
      [[fallthrough]];
    case Stage::first_byte:
      if (!send_data(message)) return;
      [[fallthrough]];
    default:
      end_flow(message);
      arrive(message);
  }
}

}  // namespace collsim::sim
