#pragma once

#include "sim/engine/flows.hpp"
#include "sim/host/hosts.hpp"
#include "sim/transport/host_progress.hpp"

namespace collsim::sim {

// Simulates the work that a rank does on its own memory: copies, reductions, and the end of a
// receive.
class LocalExecutor final : public detail::Executor {
 public:
  LocalExecutor(const RankMap& rank_map, EventQueue& queue, Flows& flows, Hosts& hosts,
                HostProgress& progress, detail::Runtime& runtime);

  void allocate(WorldRank rank, const Buffer& scratch, Where where) override;
  void release(WorldRank /*rank*/, const Buffer& /*scratch*/) override {}
  void copy(detail::Action& action) override;
  void reduce(detail::Action& action) override;

  // Queues the receiver's copy or reduction, and then completes the receive. Returns the completion
  // time, or EventQueue::never for a reduction on a core, whose end may depend on other flows.
  Time finish_receive(const Message& message);
  // Completes the action once its core has written `action.target`. That takes `duration` on an
  // idle memory bus, and each uncached byte crosses the bus `memory_passes` times.
  void run_on_core(detail::Action& action, Time duration, float memory_passes);

 private:
  // A copy that competes with messages for the memory bus or for PCIe.
  struct LocalFlow final : Flow {
    LocalExecutor* owner = nullptr;
    detail::Action* action = nullptr;
    Bytes bytes_to_start = 0;  // 0 once the flow has started
    void fire() override;
  };

  LocalFlow& new_flow(detail::Action& action, Bytes bytes);
  void start_at(LocalFlow& flow, Time time);
  // The time to copy data between host and GPU on an idle bus; 0 if it is at `destination` already.
  Time time_to_move(WorldRank rank, const Buffer& data, Memory destination);

  const RankMap& rank_map_;
  const Costs& costs_;
  EventQueue& queue_;
  Flows& flows_;
  Hosts& hosts_;
  HostProgress& progress_;
  detail::Runtime& runtime_;
  bool has_gpu_per_rank_;
  detail::Pool<LocalFlow> local_flows_;
  Route route_;  // a scratch value, reused to avoid allocations
};

}  // namespace collsim::sim
