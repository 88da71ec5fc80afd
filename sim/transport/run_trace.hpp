// All that happened in one simulated call.
#pragma once

#include "algorithms/drivers/action_tracer.hpp"
#include "sim/engine/flow_solver.hpp"

namespace collsim::sim {

// When a message reached each stage.
struct MessageRecord {
  drivers::ActionId sender = drivers::no_action;
  drivers::ActionId receiver = drivers::no_action;
  Time left{};  // its sender's processor
  std::optional<Time> announced{};
  Time answered{};
  Time reached{};
  Time flow_start{};
  Time flow_end{};
  MessageCosts costs{};
  Bandwidth narrowest{};
  Endpoint from{};
  Endpoint to{};
  std::vector<Hop> hops{};
};

// The flow of an offload, as one member sees it.
struct OffloadRecord {
  Time flow_start{};
  Time flow_end{};
  Time alone{};  // on idle links
};

struct RunTrace {
  struct Ending {
    drivers::ActionId last = drivers::no_action;
    Time start{};
    Time end{};
  };

  std::vector<drivers::ActionRecord> actions;
  std::vector<MessageRecord> messages;
  std::unordered_map<drivers::ActionId, OffloadRecord> offloads;
  std::vector<double> link_bytes;  // by LinkId, headers included
  std::uint64_t cache_misses = 0;
  Ending slowest{};  // of the ranks that are timed
  Time end{};
};

}  // namespace collsim::sim
