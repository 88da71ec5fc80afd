#pragma once

#include <map>

#include "traces/replay/program.hpp"

namespace collsim::replay {

// Resolves SMPI's ambiguous records of MPI_PROC_NULL by counting the messages of the whole trace.
class SimGridPeers {
 public:
  explicit SimGridPeers(int ranks) : receivers_(static_cast<std::size_t>(ranks)) {}

  // Counts a send or a receive of `rank`.
  void count(int rank, const TraceOp& message);
  // SMPI writes the same source for an irecv from MPI_ANY_SOURCE and from MPI_PROC_NULL.
  void add_undefined_receive(int rank, Step step) { receiver(rank).undefined.push_back(step); }
  // Counts one half of a sendRecv.
  void count_exchange(int rank, const TraceOp& message);

  // Turns the rank's receives from MPI_PROC_NULL into no-ops. Throws an InputError if they cannot
  // be identified, or if the trace lacks an MPI_Sendrecv.
  void resolve(int rank, const Origin& origin, Program& program);

 private:
  struct Receiver {
    // Messages sent to this rank, minus the receives that certainly match one.
    std::int64_t spare = 0;
    std::map<std::uint64_t, std::int64_t> spare_by_tag;
    std::vector<Step> undefined;
    // A sendRecv has no tag, so its messages are counted by peer. The lines are for error messages.
    std::map<int, std::uint32_t> exchange_lines;
    std::map<int, std::int64_t> spare_by_sender;
    bool has_wildcards = false;
  };

  Receiver& receiver(int rank) { return receivers_[static_cast<std::size_t>(rank)]; }
  void require_whole_exchanges(int rank, const Origin& origin);

  std::vector<Receiver> receivers_;
};

}  // namespace collsim::replay
