#include "sim/transport/rendezvous.hpp"

namespace collsim::sim {

Time RendezvousProtocol::post(Message& message, const Route& /*route*/) {
  return context_.hosts.processors.occupy(message.key.from, message.costs.post);
}

void RendezvousProtocol::advance(Message& message) {
  const MessageCosts& costs = message.costs;
  switch (message.stage) {
    case Stage::posted:
      if (!acquire_qp(message, Stage::qp_ready)) return;
      [[fallthrough]];
    case Stage::qp_ready:
      if (!send_first_packet(message, costs.control_latency)) return;
      [[fallthrough]];
    case Stage::first_packet_arrived:
      if (!accept_first_packet(message, Stage::rts_arrived)) return;
      [[fallthrough]];
    case Stage::rts_arrived:
      if (!handle_rts(message)) return;
      [[fallthrough]];
    case Stage::rts_handled:
      message.is_read = true;
      if (message.costs.uses_rdma && !acquire_qp(message, Stage::read_posted)) return;
      [[fallthrough]];
    case Stage::read_posted:
      if (!request_data(message)) return;
      [[fallthrough]];
    case Stage::read_arrived:
      if (message.stage == Stage::read_arrived && !serve_read(message)) return;
      [[fallthrough]];
    case Stage::first_byte:
      if (!send_data(message)) return;
      [[fallthrough]];
    default:
      end_flow(message);
      arrive(message);
  }
}

void RendezvousProtocol::on_match(Message& message) {
  message.stage = Stage::rts_arrived;
  advance(message);
}

bool RendezvousProtocol::handle_rts(Message& message) {
  if (message.shared_qp >= 0)
    context_.nic.release_qp(message, queue_.now() + message.costs.rtt / 2);
  message.stage = Stage::unexpected;
  if (message.incoming == nullptr) return false;
  const detail::Action& receive = *message.incoming;
  if (DeferredEvents* deferred = message.costs.rts_handling != Time{}
                                     ? context_.progress.deferred_for(receive.rank)
                                     : nullptr) {
    deferred->requests_to_send.push_back(&message);
    return false;
  }
  const Time registered = message.costs.uses_rdma ? context_.nic.register_buffer(
                                                        message, receive.rank, receive.target, true)
                                                  : Time{};
  PageFaults& page_faults = context_.hosts.page_faults;
  const Time faults = receive.kind == detail::Action::recv_reduce
                          ? page_faults.write_reduce_buffer(receive.rank, receive.target.bytes(),
                                                            context_.rank_map.call(receive.call_id))
                          : page_faults.write(receive.rank, receive.target);
  const Time handled =
      context_.hosts.processors.occupy(receive.rank, message.costs.rts_handling + faults);
  return enter(message, Stage::rts_handled, std::max(registered, handled));
}

// Sends the RDMA READ request, which is only a delay. Unless the sender's core must copy the data,
// as over UD, the stage `read_arrived` is skipped to save an event.
bool RendezvousProtocol::request_data(Message& message) {
  const Time arrival = queue_.now() + message.costs.control_latency;
  return message.costs.sender_copy == Time{}
             ? enter(message, Stage::first_byte, arrival + message.costs.latency)
             : enter(message, Stage::read_arrived, arrival);
}

}  // namespace collsim::sim
