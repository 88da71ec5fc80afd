#pragma once

#include "sim/transport/eager.hpp"

namespace collsim::sim {

// A put or a signal travels as an eager message does, and the target's wait_signal receives it.
class PutProtocol : public EagerProtocol {
 public:
  using EagerProtocol::EagerProtocol;

 protected:
  void arrive(Message& message) override;
};

// The initiator sends a read request, and the data comes back with no receive at the source.
class GetProtocol : public MessageProtocol {
 public:
  using MessageProtocol::MessageProtocol;

  Time post(Message& message, const Route& route) override;
  void advance(Message& message) override;
};

}  // namespace collsim::sim
