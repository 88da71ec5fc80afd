#pragma once

#include "sim/engine/event_queue.hpp"
#include "sim/point/rank_map.hpp"

namespace collsim::sim {

// Each rank's core, and each GPU's memory, does one thing at a time, in the order
// asked. All of these queue work and return when it ends.
class Processors {
 public:
  Processors(const RankMap& rank_map, const EventQueue& queue);

  Time occupy(WorldRank rank, Time duration) {
    if (duration == Time{}) return is_plain_ ? queue_.now() : end_of(rank, queue_.now(), {});
    return occupy_from(rank, queue_.now(), duration);
  }
  // Work that could begin at `start`, which may be past.
  Time occupy_from(WorldRank rank, Time start, Time duration) {
    Time& free_at = cores_[static_cast<std::size_t>(rank)];
    start = std::max(free_at, start);
    if (!worked_.empty()) worked_[static_cast<std::size_t>(rank)] += stretched(rank, duration);
    return free_at = is_plain_ ? start + duration : end_of(rank, start, duration);
  }
  // Queues `lead`, and then the passage's push, and returns when that starts. A core that is slow
  // or interrupted lengthens the push, and holds the flow back with it.
  Time start_pushing(WorldRank rank, Time lead, MessageCosts& costs);
  Time occupy_gpu_memory(WorldRank rank, Time start, Time duration);

  [[nodiscard]] Time next_free(WorldRank rank) const {
    return std::max(cores_[static_cast<std::size_t>(rank)], queue_.now());
  }
  // All that its core has been given so far. It is kept only for a run that computes.
  [[nodiscard]] Time worked(WorldRank rank) const {
    return worked_[static_cast<std::size_t>(rank)];
  }
  [[nodiscard]] double speed(WorldRank rank) const {
    return speeds_.empty() ? 1 : speeds_[static_cast<std::size_t>(rank)];
  }

  [[nodiscard]] Time stretched(WorldRank rank, Time duration) const;

  // With the rank's speed and its interruptions.
  [[nodiscard]] Time end_of(WorldRank rank, Time start, Time duration) const;

 private:
  const RankMap& rank_map_;
  const EventQueue& queue_;
  std::vector<double> speeds_;
  Tracked<Time> noise_period_;
  Time noise_duration_;
  bool is_plain_;
  // When each is next free. A core starts so at its rank's delay.
  std::vector<Time> cores_;
  std::vector<Time> gpu_memories_;
  std::vector<Time> worked_;
};

}  // namespace collsim::sim
