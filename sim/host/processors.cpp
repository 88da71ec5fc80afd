#include "sim/host/processors.hpp"

#include "models/base/hash.hpp"
#include "models/machine/disturbance_params.hpp"

namespace collsim::sim {

Processors::Processors(const RankMap& rank_map, const EventQueue& queue)
    : rank_map_(rank_map),
      queue_(queue),
      speeds_(read_rank_speeds(rank_map.system(), rank_map.layout().ranks())),
      noise_period_(rank_map.system().tracked(param::noise_period)),
      noise_duration_(rank_map.system().get(param::noise_duration)),
      is_undisturbed_(speeds_.empty() && noise_duration_ == Time{}),
      cores_(read_rank_delays(rank_map.system(), rank_map.layout().ranks())) {
  cores_.resize(rank_map.ranks());
  if (rank_map.point().overlap.computes) busy_time_.resize(rank_map.ranks());
}

Time Processors::start_sender_copy(WorldRank rank, Time overhead, MessageCosts& costs) {
  if (costs.sender_copy == Time{}) return occupy(rank, overhead);
  const Time start = occupy_from(rank, queue_.now(), overhead);
  costs.stretch_sender_copy(occupy_from(rank, start, costs.sender_copy) - start);
  return start;
}

Time Processors::occupy_gpu_memory(const detail::Action& action, Time start, Time duration) {
  if (duration == Time{}) return queue_.now();
  const Endpoint home = rank_map_.endpoint(action.rank, Memory::gpu);
  const Machine& machine = rank_map_.machine();
  const std::size_t gpu =
      static_cast<std::size_t>(home.node) * machine.cluster().node().gpus.size() +
      machine.bindings()[home.slot].gpu;
  if (gpu >= gpu_memories_.size()) gpu_memories_.resize(gpu + 1);
  start = std::max(gpu_memories_[gpu], start);
  duration = at_speed(action.rank, duration);
  gpu_memories_[gpu] = start + duration * rank_map_.channel_copies(action);
  return start + duration;
}

Time Processors::at_speed(WorldRank rank, Time duration) const {
  return speed(rank) == 1 ? duration : from_seconds(to_seconds(duration) / speed(rank));
}

// OS noise interrupts a core at the start of each period, and each rank has its own phase.
Time Processors::end_of(WorldRank rank, Time start, Time duration) const {
  duration = at_speed(rank, duration);
  if (noise_duration_ == Time{}) return start + duration;
  const Time period = noise_period_();
  const std::uint64_t draw =
      hash_mix(~rank_map_.machine().shape().seed, static_cast<std::uint64_t>(rank));
  const Time phase{static_cast<std::int64_t>(draw % static_cast<std::uint64_t>(period.count()))};
  const Time into_period = (start + phase) % period;
  const Time quiet = period - noise_duration_;
  const Time done = std::max(into_period - noise_duration_, Time{}) + duration;
  const std::int64_t interruptions = done == Time{} ? 1 : (done - Time{1}) / quiet + 1;
  if (interruptions > time_horizon / noise_duration_) throw_past_horizon();
  return start - into_period + done + interruptions * noise_duration_;
}

}  // namespace collsim::sim
