#pragma once

#include "sim/transport/sim_transport.hpp"

namespace collsim::sim {

// What a rank does outside its algorithm: the library's work around a call, and computation. Each
// function acts on the running rank.
class RankDriver {
 public:
  RankDriver(const RankMap& rank_map, const EventQueue& queue, Hosts& hosts,
             SimTransport& transport)
      : rank_map_(rank_map), queue_(queue), hosts_(hosts), transport_(transport) {}

  // Before the algorithm: a kernel launch, or MPI's copy of a GPU buffer to the host.
  Request begin_call();
  // Also before the algorithm: MPI's copy of the input, for the reductions that work on a copy.
  Request make_working_copy();
  // After the algorithm: MPI's copy back to the GPU, or the wait for the kernel's thread blocks.
  Request finish_call();
  // Between queued calls: a thread that launches on several GPUs may be slower than their kernels.
  Request wait_for_next_launch(Time since_begin);

  Request sleep_until(Time time) { return transport_.progress().sleep_until(time); }
  Task until_core_is_idle();
  // Waits for the current library call to return, and then computes. Any work that messages put on
  // the core meanwhile makes the computation last longer.
  Task compute_between_calls(Time duration);

 private:
  // The time that the rank's host thread spends on the launches of its other GPUs.
  [[nodiscard]] Time other_launches() const;
  [[nodiscard]] WorldRank rank() const { return transport_.runtime().running().rank; }
  [[nodiscard]] const CallContext& call() const {
    return rank_map_.call(transport_.runtime().running().call_id);
  }

  const RankMap& rank_map_;
  const EventQueue& queue_;
  Hosts& hosts_;
  SimTransport& transport_;
};

}  // namespace collsim::sim
