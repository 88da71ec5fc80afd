#pragma once

#include "sim/transport/protocol.hpp"

namespace collsim::sim {

// Puts on the network the copies of a message that the channels which are not simulated would send.
//
// Within a node, thread blocks write at the same time, so the copies share the message's flow. On
// an ordered connection they follow it, as one further flow that nobody receives.
class ChannelCopies final : MessageProtocol {
 public:
  using MessageProtocol::MessageProtocol;

  // Call this once the message is posted. `copies` includes the message itself.
  void add_to(Message& message, int copies) {
    message.costs.packets *= static_cast<std::uint32_t>(copies);
    if (message.costs.ordering == Ordering::none) {
      message.multiply(copies);
      return;
    }
    if (message.costs.wire_bytes == 0) return;
    Message& followers = context_.messages.take() = message;
    followers.protocol = this;
    followers.kind = detail::Action::unused;
    followers.outgoing = followers.incoming = nullptr;
    followers.costs.wire_bytes *= static_cast<Bytes>(copies - 1);
    message.followers = &followers;
  }

 private:
  Time post(Message& /*message*/, const Route& /*route*/) override { return queue_.now(); }
  void advance(Message& followers) override {
    end_flow(followers);
    context_.messages.give_back(followers);
  }
};

}  // namespace collsim::sim
