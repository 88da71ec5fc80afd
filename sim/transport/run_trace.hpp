#pragma once

#include <optional>
#include <unordered_map>

#include "algorithms/drivers/action_tracer.hpp"
#include "models/machine/machine.hpp"
#include "sim/engine/victims.hpp"

namespace collsim::sim {

// One message, with the time of each stage.
struct MessageRecord {
  drivers::ActionId sender = drivers::no_action;
  drivers::ActionId receiver = drivers::no_action;
  Time posted{};
  std::optional<Time> rts_arrived{};  // only for a rendezvous
  Time rts_handled{};
  Time first_byte{};
  Time flow_start{};  // after `first_byte` if the message queued on its connection
  Time flow_end{};
  MessageCosts costs{};
  Bandwidth narrowest{};
  Endpoint from{};
  Endpoint to{};
  std::vector<Hop> hops{};
};

// The flow of a switch offload, recorded for each member.
struct OffloadRecord {
  Time flow_start{};
  Time flow_end{};
  Time alone{};  // what the flow would take on idle links
};

// Time that a run skipped, because it would have repeated what happened from `from` to `to`.
struct Skip {
  Time from;
  Time to;
  Time skipped;
};

// All that happened in one simulated run. Only `end` includes the time that the run skipped.
struct RunTrace {
  struct RankSpan {
    drivers::ActionId last = drivers::no_action;
    Time start{};
    Time end{};
  };

  std::vector<drivers::ActionRecord> actions;
  std::vector<MessageRecord> messages;
  std::unordered_map<drivers::ActionId, OffloadRecord> offloads;
  std::vector<double> link_bytes;  // by LinkId, headers included
  Victims victims;
  std::vector<Skip> skips;
  std::uint64_t cache_misses = 0;
  RankSpan slowest{};  // among the ranks that are timed
  Time end{};
};

}  // namespace collsim::sim
