#pragma once

#include <deque>
#include <map>

#include "traces/replay/workload.hpp"

namespace collsim::replay {

// Finds a replay's critical path as it runs, and so stores no trace.
//
// Each rank has the path that leads to its latest event, as a time for each Activity. An operation
// starts at the instant of its cause, so it extends the rank's path; or that of a peer that it had
// to wait for.
class PathTracker {
 public:
  struct Path {
    Time end{};
    std::vector<Time> parts{};
  };

  explicit PathTracker(std::size_t ranks) : ranks_(ranks) {}

  // The rank's path up to now. Time since its latest event is overhead.
  [[nodiscard]] Path until(int rank, Time now) const;
  // Ends an operation that followed `before`.
  void extend(int rank, Path before, std::uint32_t activity, Time now);
  // Ends a sleep through iterations like the one since `iteration_start`, in the same proportions.
  void extend_like(int rank, const Path& iteration_start, Path before, Time now);
  [[nodiscard]] const Path& latest(int rank) const {
    return ranks_[static_cast<std::size_t>(rank)];
  }

  void add_send(int from, int to, std::uint64_t tag, const Path& before);
  // The path to the oldest send that the receive matches. Null if that is in another process.
  std::optional<Path> take_send(int from, int to, std::uint64_t tag);

 private:
  std::vector<Path> ranks_;
  std::map<std::tuple<int, int, std::uint64_t>, std::deque<Path>> sends_;  // by to, from and tag
};

}  // namespace collsim::replay
