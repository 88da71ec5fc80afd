// What a search for symmetry needs to know of a workload.
#pragma once

#include <deque>
#include <functional>

#include "algorithms/drivers/replay_backend.hpp"
#include "sim/point/point.hpp"

namespace collsim::sim {

struct WorkloadOutline {
  // Equal operations are listed once, in the order of their first use, and counted.
  struct Call {
    const drivers::Selection* selection = nullptr;
    std::uint32_t group = 0;
    int place = 0;  // the rank's, in the group
    std::uint64_t count = 0;

    [[nodiscard]] auto key() const { return std::pair(selection, group); }
  };
  struct Message {
    bool is_send = false;
    WorldRank peer{};
    Bytes bytes = 0;
    std::uint64_t count = 0;

    [[nodiscard]] auto key() const { return std::tuple(is_send, peer, bytes); }
  };
  struct Rank {
    // A hash of the rank's computations, and of the order in which it starts and awaits all its
    // operations.
    std::uint64_t order = 0;
    std::vector<Call> calls;
    std::vector<Message> messages;
  };

  std::vector<Rank> ranks;  // by world rank
  std::vector<RankGroup> groups;
  std::deque<drivers::Selection> selections;  // in the order of their call ids, from 1
};

// Calls `play` with a back end on which every operation ends at once. The workload's ranks must be
// coroutines, whose order of operations shows all their dependencies.
WorkloadOutline outline_workload(const Point& point,
                                 const std::function<void(drivers::ReplayBackend&)>& play);

}  // namespace collsim::sim
