#pragma once

#include "sim/transport/protocol.hpp"

namespace collsim::sim {

// A message on an NCCL channel. `Base` moves the data, but a thread block posts and receives it in
// place of a core, and a send occupies a slot of the receiver's FIFO until it is delivered.
template <class Base>
class ChannelProtocol final : public Base {
 public:
  using Base::Base;

  Time post(Message& message, const Route& route) override {
    ThreadBlocks& blocks = context_.hosts.thread_blocks;
    MessageCosts& costs = message.costs;
    const Time posted = blocks.write(*message.outgoing, route, message.uses_nic,
                                     message.route_spec.kind == RouteKind::relayed, costs);
    const bool uses_fifo = message.kind == detail::Action::send && !costs.is_rendezvous();
    costs.set_fifo_has_room(uses_fifo && blocks.take_slot(*message.outgoing, message.sender_block));
    // A fault during the run, or a detour, may move the next message to other links.
    message.is_back_to_back = costs.ordering != Ordering::none &&
                              context_.rank_map.machine().later_faults().empty() &&
                              !context_.flows.may_detour(message);
    return posted;
  }

 private:
  using Base::context_;

  // A send that found the FIFO full completes only on delivery.
  void complete_send(Message& message) override {
    if (message.kind != detail::Action::send) Base::complete_send(message);
  }

  void before_delivery(Message& message) override {
    if (message.outgoing != nullptr)
      context_.progress.complete_when_polled(*message.outgoing, context_.queue.now());
    context_.hosts.thread_blocks.receive(*message.incoming, message.sender_block, message.uses_nic,
                                         message.costs);
  }
};

}  // namespace collsim::sim
