#pragma once

#include "sim/engine/event_queue.hpp"
#include "sim/point/rank_map.hpp"

namespace collsim::sim {

// Each rank's core, and each GPU's memory, does one piece of work at a time, in the order queued.
// The `occupy` functions queue work, and return the time at which it ends.
class Processors {
 public:
  Processors(const RankMap& rank_map, const EventQueue& queue);

  Time occupy(WorldRank rank, Time duration) {
    if (duration == Time{}) return is_undisturbed_ ? queue_.now() : end_of(rank, queue_.now(), {});
    return occupy_from(rank, queue_.now(), duration);
  }
  // The core then stays busy for the channels that are not simulated.
  Time occupy_for(const detail::Action& action, Time duration) {
    const Time end = occupy(action.rank, duration);
    if (const int copies = rank_map_.channel_copies(action); copies > 1)
      occupy(action.rank, duration * (copies - 1));
    return end;
  }
  // The work may begin at `start`, which can lie in the past.
  Time occupy_from(WorldRank rank, Time start, Time duration) {
    Time& free_at = cores_[static_cast<std::size_t>(rank)];
    start = std::max(free_at, start);
    if (!busy_time_.empty()) busy_time_[static_cast<std::size_t>(rank)] += at_speed(rank, duration);
    return free_at = is_undisturbed_ ? start + duration : end_of(rank, start, duration);
  }
  // Queues `overhead` and then the sender's copy, and returns the time at which the copy starts.
  Time start_sender_copy(WorldRank rank, Time overhead, MessageCosts& costs);
  // The memory then stays busy for the channels that are not simulated.
  Time occupy_gpu_memory(const detail::Action& action, Time start, Time duration);

  [[nodiscard]] Time next_free(WorldRank rank) const {
    return std::max(cores_[static_cast<std::size_t>(rank)], queue_.now());
  }
  // The total work queued on the rank's core so far. It is counted only when computation overlaps
  // the communication.
  [[nodiscard]] Time busy_time(WorldRank rank) const {
    return busy_time_[static_cast<std::size_t>(rank)];
  }
  [[nodiscard]] double speed(WorldRank rank) const {
    return speeds_.empty() ? 1 : speeds_[static_cast<std::size_t>(rank)];
  }

  [[nodiscard]] Time at_speed(WorldRank rank, Time duration) const;

  // When work begun at `start` would end, given the rank's speed and the OS noise. Queues nothing.
  [[nodiscard]] Time end_of(WorldRank rank, Time start, Time duration) const;

 private:
  const RankMap& rank_map_;
  const EventQueue& queue_;
  std::vector<double> speeds_;
  Tracked<Time> noise_period_;
  Time noise_duration_;
  bool is_undisturbed_;
  // When each core, and each GPU's memory, is next free. A late rank's core starts out busy.
  std::vector<Time> cores_;
  std::vector<Time> gpu_memories_;
  std::vector<Time> busy_time_;
};

}  // namespace collsim::sim
