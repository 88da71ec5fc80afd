#include "sim/transport/local_executor.hpp"

#include <utility>

#include "models/base/errors.hpp"

namespace collsim::sim {

using detail::Action;

LocalExecutor::LocalExecutor(const RankMap& rank_map, EventQueue& queue, Flows& flows, Hosts& hosts,
                             HostProgress& progress, detail::Runtime& runtime)
    : rank_map_(rank_map),
      costs_(rank_map.machine().costs()),
      queue_(queue),
      flows_(flows),
      hosts_(hosts),
      progress_(progress),
      runtime_(runtime),
      has_gpu_per_rank_(rank_map.machine().shape().ranks_per_node <=
                        rank_map.machine().cluster().max_ranks_on_gpus()) {}

void LocalExecutor::allocate(WorldRank rank, const Buffer& scratch, Where where) {
  hosts_.page_faults.allocate(rank, scratch, rank_map_.call(runtime_.running().call_id));
  if (scratch.memory() == Memory::gpu && !has_gpu_per_rank_) {
    throw RunError("needs a GPU for each rank:\n  rank {} asks at {} for scratch on one",
                   number(rank), detail::describe(where));
  }
}

void LocalExecutor::copy(Action& action) {
  const Memory memory = action.target.memory();
  const Bytes bytes = action.source.bytes();
  if (action.source.memory() != memory) {
    LocalFlow& flow = new_flow(action, bytes);
    flow.from.on_gpu = !flow.to.on_gpu;
    start_at(flow, queue_.now() + flows_.route(flow).latency + costs_.params().staging_latency());
  } else if (memory == Memory::gpu) {
    Time end = hosts_.processors.occupy_gpu_memory(action, queue_.now(),
                                                   costs_.copying(true).time_for(bytes));
    if (action.warps.count > 0)
      end = std::max(end, queue_.now() + hosts_.thread_blocks.copy_time(action));
    progress_.complete_at(action, end);
  } else {
    const CallContext& call = rank_map_.call(action.call_id);
    const Time overhead = call.library_traits.is_mpi ? costs_.params().copy_overhead() : Time{};
    run_on_core(action, overhead + costs_.host_copying(call.uncached_share).time_for(bytes),
                passes_of_copy);
  }
}

void LocalExecutor::reduce(Action& action) {
  const Memory memory = action.target.memory();
  const Bandwidth rate = memory == Memory::gpu
                             ? costs_.reducing(true)
                             : costs_.host_reducing(rank_map_.call(action.call_id).uncached_share);
  const Time duration = time_to_move(action.rank, action.source, memory) +
                        time_to_move(action.rank, action.operand, memory) +
                        rate.time_for(action.target.bytes());
  if (memory == Memory::gpu) {
    progress_.complete_at(action,
                          hosts_.processors.occupy_gpu_memory(action, queue_.now(), duration));
  } else {
    run_on_core(action, duration, passes_of_reduction);
  }
}

Time LocalExecutor::finish_receive(const Message& message) {
  Action& action = *message.incoming;
  Processors& processors = hosts_.processors;
  const Memory memory = action.target.memory();
  const Bytes bytes = action.kind == Action::get ? 0 : action.target.bytes();
  const bool reduces = action.kind == Action::recv_reduce;
  Time work = message.costs.deliver;
  Time copied{};
  if (message.costs.receiver_copy != Time{})
    copied =
        processors.occupy_from(action.rank, message.receive_start, message.costs.receiver_copy);
  if (action.kind != Action::attach && bytes > 0) {
    if (message.payload.memory() != memory)
      work += time_to_move(action.rank, message.payload, memory);
    if (reduces) work += time_to_move(action.rank, action.operand, memory);
    // A kernel consumes data as it arrives, but a core waits for the last byte.
    if (memory == Memory::gpu) {
      const Bandwidth rate = reduces ? costs_.reducing(true) : costs_.copying(true);
      copied = std::max(copied, processors.occupy_gpu_memory(action, message.receive_start,
                                                             rate.time_for(bytes)));
    }
  }
  if (reduces && memory == Memory::host) {
    const Bandwidth rate = costs_.host_reducing(rank_map_.call(action.call_id).uncached_share);
    run_on_core(action, work + rate.time_for(bytes), passes_of_reduction);
    return EventQueue::never;
  }
  const Time end = std::max(copied, processors.occupy_for(action, work));
  progress_.complete_at(action, end);
  return end;
}

void LocalExecutor::run_on_core(Action& action, Time duration, float memory_passes) {
  Processors& processors = hosts_.processors;
  const CallContext& call = rank_map_.call(action.call_id);
  duration += hosts_.page_faults.write(action.rank, action.target);
  const auto uncached =
      static_cast<Bytes>(static_cast<double>(action.target.bytes()) * call.uncached_share);
  if (!call.is_memory_bound || uncached == 0) {
    progress_.complete_at(action, processors.occupy(action.rank, duration));
    return;
  }
  // The bytes that miss the cache become a flow on the memory bus, at most at the core's own pace.
  const Time start = processors.next_free(action.rank);
  const Time alone = processors.occupy_from(action.rank, start, duration) - start;
  LocalFlow& flow = new_flow(action, uncached);
  const NodeTopology::Place memory = rank_map_.machine().place_of(flow.to);
  route_.clear();
  rank_map_.machine().add_node_hops(flow.to.node, memory, memory, route_);
  route_.hops.front().share = memory_passes;
  flows_.set_route(flow, route_);
  if (alone > Time{}) flow.limit = {static_cast<double>(uncached) / to_seconds(alone)};
  start_at(flow, start);
}

LocalExecutor::LocalFlow& LocalExecutor::new_flow(Action& action, Bytes bytes) {
  LocalFlow& flow = local_flows_.take();
  flow.owner = this;
  flow.action = &action;
  flow.weight = action.weight;
  flow.bytes_to_start = bytes;
  flow.from = flow.to = rank_map_.endpoint(action.rank, action.target.memory());
  flow.limit = {};
  return flow;
}

void LocalExecutor::start_at(LocalFlow& flow, Time time) {
  if (time == queue_.now()) {
    flow.fire();
  } else {
    queue_.schedule(flow, time);
  }
}

void LocalExecutor::LocalFlow::fire() {
  if (owner->flows_.start(*this, std::exchange(bytes_to_start, 0))) return;
  owner->runtime_.complete(*action);
  owner->local_flows_.give_back(*this);
}

Time LocalExecutor::time_to_move(WorldRank rank, const Buffer& data, Memory destination) {
  if (data.memory() == destination || data.empty()) return {};
  rank_map_.machine().route(rank_map_.endpoint(rank, data.memory()),
                            rank_map_.endpoint(rank, destination), route_);
  return route_.latency + costs_.params().staging_latency() +
         route_.narrowest().time_for(data.bytes());
}

}  // namespace collsim::sim
