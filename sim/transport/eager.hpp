#pragma once

#include "sim/transport/protocol.hpp"

namespace collsim::sim {

// The data follows the first packet at once, and waits at the receiver if no receive is posted.
class EagerProtocol : public MessageProtocol {
 public:
  using MessageProtocol::MessageProtocol;

  Time post(Message& message, const Route& route) override;
  void advance(Message& message) override;
};

}  // namespace collsim::sim
