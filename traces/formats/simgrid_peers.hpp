#pragma once

#include <map>

#include "traces/replay/program.hpp"

namespace collsim::replay {

// What SMPI leaves open about MPI_PROC_NULL, settled by counting the messages of the whole trace.
class SimGridPeers {
 public:
  explicit SimGridPeers(int ranks) : receivers_(static_cast<std::size_t>(ranks)) {}

  // Of a send or a receive of that rank.
  void count(int rank, const TraceOp& message);
  // SMPI writes the same source for an irecv from MPI_ANY_SOURCE and from MPI_PROC_NULL.
  void add_undefined_receive(int rank, Step step) { receiver(rank).undefined.push_back(step); }
  // Of each half of a sendRecv.
  void count_exchange(int rank, const TraceOp& message);

  // Empties that rank's receives from MPI_PROC_NULL. Throws an InputError if the trace does not
  // tell which they are, or lacks an MPI_Sendrecv.
  void settle(int rank, const Origin& origin, Program& program);

 private:
  struct Receiver {
    // Messages to it, less the receives that surely take one.
    std::int64_t spare = 0;
    std::map<std::uint64_t, std::int64_t> spare_by_tag;
    std::vector<Step> undefined;
    // The same for a sendRecv, which has lost its tag, with a line of the rank's own.
    std::map<int, std::uint32_t> exchange_lines;
    std::map<int, std::int64_t> spare_by_sender;
    bool has_wildcards = false;
  };

  Receiver& receiver(int rank) { return receivers_[static_cast<std::size_t>(rank)]; }
  void require_whole_exchanges(int rank, const Origin& origin);

  std::vector<Receiver> receivers_;
};

}  // namespace collsim::replay
