#pragma once

#include "sim/transport/protocol.hpp"

namespace collsim::sim {

// The sender sends a request to send (RTS). Once a receive matches the RTS, the receiver reads the
// data, and a FIN then completes the send.
class RendezvousProtocol : public MessageProtocol {
 public:
  using MessageProtocol::MessageProtocol;

  Time post(Message& message, const Route& route) override;
  void advance(Message& message) override;
  void on_match(Message& message) override;

 private:
  bool handle_rts(Message& message);
  bool request_data(Message& message);
};

}  // namespace collsim::sim
