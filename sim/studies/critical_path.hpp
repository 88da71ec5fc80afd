// The chain of operations that ends last, each begun by the end of the one before.
#pragma once

#include <map>

#include "sim/transport/run_trace.hpp"

namespace collsim::studies {

enum class Cause : std::uint8_t { software, latency, serialisation, contention, copies, reduction };
const Names& cause_names();

struct CriticalPath {
  std::array<Time, 6> causes{};          // by Cause; they sum to the slowest rank's time
  std::map<LinkId, Time> links{};        // serialisation and contention, by the link at fault
  std::map<WorldRank, Time> own_work{};  // software, copies and reduction
  // What each slot would lose to a NIC on another socket. For host data that is the cost of
  // crossing sockets. GPU data then takes a different path, so all the message's time counts.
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
