// The work that ranks do themselves.
#include "models/base/errors.hpp"
#include "sim/transport/sim_transport.hpp"

namespace collsim::sim {

Request SimTransport::compute(Time duration) {
  const WorldRank rank = runtime_.running().rank;
  const Time end = processors_.occupy_from(rank, queue_.now(), duration);
  if (end == queue_.now()) return {};
  Action& action = runtime_.prepare(Action::pause, {});
  complete_at(action, end);
  return runtime_.request_for(action);
}

Request SimTransport::launch() {
  const CallContext& call = running_call();
  const CostParams& params = costs_.params();
  Time duration{};
  if (call.library_traits.through_host) {
    duration = params.memcpy_latency() + params.pageable_bandwidth().time_for(call.bytes);
  } else if (call.memory == Memory::gpu && call.stack == Stack::own) {
    duration = rank_map_.point().timing == Timing::queued ? params.queued_launch_latency()
                                                          : params.launch_latency();
  }
  return compute(duration);
}

Request SimTransport::finish_call() {
  return running_call().library_traits.through_host ? launch() : finish_kernel();
}

Request SimTransport::finish_kernel() {
  const Time end = thread_blocks_.finish(runtime_.running().rank);
  return end == queue_.now() ? Request{} : sleep_until(end);
}

Request SimTransport::make_working_copy() {
  const CallContext& call = running_call();
  if (!call.library_traits.is_mpi) return {};
  const Time faults = page_faults_.begin_call(runtime_.running().rank, call);
  if (call.library_traits.working_copy == LibraryTraits::WorkingCopy::none) return {};
  Action& action = runtime_.prepare(Action::pause, {});
  action.target = detail::BufferAccess::make({}, call.bytes, Datatype::u8, Memory::host);
  work_on_host(action, faults + costs_.host_copying(call.uncached_share).time_for(call.bytes),
               false);
  return runtime_.request_for(action);
}

void SimTransport::allocate(WorldRank rank, const Buffer& scratch, Where where) {
  page_faults_.allocate(rank, scratch, running_call());
  if (scratch.memory() == Memory::gpu && machine_.shape().ranks_per_node > gpu_seats_) {
    throw RunError("needs a GPU for each rank:\n  rank {} asks at {} for scratch on one",
                   number(rank), detail::describe(where));
  }
}

SimTransport::Message& SimTransport::new_local_flow(Action& action) {
  Message& message = new_message();
  message.outgoing = &action;
  message.kind = Action::copy;
  message.from = message.to = rank_map_.endpoint(action.rank, action.target.memory());
  message.route_kind = RouteKind::plain;
  return message;
}

void SimTransport::work_on_host(Action& action, Time duration, bool reduces) {
  const CallContext& call = call_of(action);
  duration += page_faults_.write(action.rank, action.target);
  const auto bytes =
      static_cast<Bytes>(static_cast<double>(action.target.bytes()) * call.uncached_share);
  if (!call.memory_is_crowded || bytes == 0) {
    complete_at(action, processors_.occupy(action.rank, duration));
    return;
  }
  const Time start = processors_.next_free(action.rank);
  const Time alone = processors_.occupy_from(action.rank, start, duration) - start;
  Message& message = new_local_flow(action);
  const NodeTopology::Place memory = machine_.place_of(message.to);
  route_.clear();
  machine_.add_node_hops(message.to.node, memory, memory, route_);
  route_.hops.front().share = reduces ? passes_of_reduction : passes_of_copy;
  message.follow(route_);
  message.costs = {.wire_bytes = bytes};
  if (alone > Time{}) message.costs.limit = {static_cast<double>(bytes) / to_seconds(alone)};
  if (reach(message, Stage::reached, start)) advance(message);
}

void SimTransport::copy(Action& action) {
  const Memory memory = action.target.memory();
  const Bytes bytes = action.source.bytes();
  if (action.source.memory() != memory) {
    Message& message = new_local_flow(action);
    message.from.on_gpu = !message.to.on_gpu;
    const Time latency = flows_.route(message).latency + costs_.params().staging_latency();
    message.costs = {.wire_bytes = bytes};
    if (reach(message, Stage::reached, queue_.now() + latency)) advance(message);
  } else if (memory == Memory::gpu) {
    complete_at(action, processors_.occupy_gpu_memory(action.rank, queue_.now(),
                                                      costs_.copying(true).time_for(bytes)));
  } else {
    const CallContext& call = call_of(action);
    const Time overhead = call.library_traits.is_mpi ? costs_.params().copy_overhead() : Time{};
    work_on_host(action, overhead + costs_.host_copying(call.uncached_share).time_for(bytes),
                 false);
  }
}

void SimTransport::reduce(Action& action) {
  const Memory memory = action.target.memory();
  const Time duration =
      time_to_move(action.rank, action.source, memory) +
      time_to_move(action.rank, action.operand, memory) +
      (memory == Memory::gpu ? costs_.reducing(true)
                             : costs_.host_reducing(call_of(action).uncached_share))
          .time_for(action.target.bytes());
  if (memory == Memory::gpu) {
    complete_at(action, processors_.occupy_gpu_memory(action.rank, queue_.now(), duration));
  } else {
    work_on_host(action, duration, true);
  }
}

// For an operation that mixes host and GPU buffers: a copy between them, on an idle bus.
Time SimTransport::time_to_move(WorldRank rank, const Buffer& data, Memory destination) {
  if (data.memory() == destination || data.empty()) return {};
  machine_.route(rank_map_.endpoint(rank, data.memory()), rank_map_.endpoint(rank, destination),
                 route_);
  return route_.latency + costs_.params().staging_latency() +
         route_.narrowest().time_for(data.bytes());
}

}  // namespace collsim::sim
