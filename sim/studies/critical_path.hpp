// The critical path: the chain of actions that ends last, each started by the previous one's end.
#pragma once

#include <map>

#include "sim/transport/run_trace.hpp"

namespace collsim::studies {

enum class Cause : std::uint8_t { software, latency, serialisation, contention, copies, reduction };
const Names& cause_names();

struct CriticalPath {
  std::array<Time, 6> causes{};          // by Cause; they sum to the slowest rank's time
  std::map<LinkId, Time> links{};        // serialisation and contention, by the link at fault
  std::map<WorldRank, Time> own_work{};  // by rank: software, copies and reduction
  // By slot: the time lost if that rank's NIC is on another socket. For host data this is the cost
  // of crossing sockets. GPU data takes a different path altogether, so its whole time counts.
  std::map<std::uint16_t, Time> by_slot{};
  Time in_adapter_queues{};  // a part of contention
  std::uint64_t messages = 0;

  [[nodiscard]] Time of(Cause cause) const { return causes[static_cast<std::size_t>(cause)]; }
  [[nodiscard]] Time total() const;
};

CriticalPath critical_path(const sim::RunTrace& trace, const Machine& machine);

// The time that the link needs, at its full rate, for all the bytes that it carried.
double busy_seconds(const sim::RunTrace& trace, const Machine& machine, LinkId link);

}  // namespace collsim::studies
