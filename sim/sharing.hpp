#pragma once

#include <vector>

#include "models/machine/machine.hpp"
#include "sim/event_queue.hpp"

namespace collsim::sim {

class Flow;

// A flow's place in the list of one link's flows.
struct Crossing {
  LinkId link{};
  Flow* flow = nullptr;
  Crossing* next = nullptr;
  Crossing** pointed_from = nullptr;
};

// Bytes on their way over a route. It fires when the last has arrived.
class Flow : public Event {
 public:
  Endpoint from;
  Endpoint to;
  std::vector<Crossing> crossings;

  // FairSharing's own, in bytes and seconds.
  double remaining = 0;  // at `since`
  double rate = 0;
  double ceiling = 0;  // the capacity of its narrowest link
  Time since{};
  bool is_queued = false;
};

// Divides links among flows.
class Sharing {
 public:
  virtual ~Sharing() = default;
  // The flow has at least one link and one byte.
  virtual void start(Flow& flow, Bytes bytes) = 0;
  // To be called when the flow fires.
  virtual void finish(Flow& flow) = 0;
  // To be called once all else has happened at an instant.
  virtual void settle() = 0;
};

}  // namespace collsim::sim
