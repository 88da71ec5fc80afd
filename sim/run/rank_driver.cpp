#include "sim/run/rank_driver.hpp"

namespace collsim::sim {

Time RankDriver::other_launches() const {
  if (call().memory != Memory::gpu || call().stack != Stack::native) return {};
  const CostParams& params = rank_map_.machine().costs().params();
  const Point& point = rank_map_.point();
  const int gpus =
      std::min(point.gpus_per_thread > 0 ? point.gpus_per_thread : params.gpus_per_thread(),
               point.job.ranks_per_node);
  return gpus == 1 ? Time{} : (gpus - 1) * params.queued_launch_latency();
}

Request RankDriver::wait_for_next_launch(Time since_begin) {
  if (rank_map_.point().timing != Timing::queued || other_launches() == Time{}) return {};
  const Time left =
      other_launches() + rank_map_.machine().costs().params().queued_launch_latency() - since_begin;
  return left > Time{} ? sleep_until(queue_.now() + left) : Request{};
}

Request RankDriver::begin_call() {
  const CostParams& params = rank_map_.machine().costs().params();
  Time duration{};
  if (call().library_traits.through_host) {
    duration = params.memcpy_latency() + params.pageable_bandwidth().time_for(call().bytes);
  } else if (call().memory == Memory::gpu && call().stack == Stack::native) {
    duration = rank_map_.point().timing == Timing::queued
                   ? params.queued_launch_latency()
                   : params.launch_latency() + other_launches();
  }
  const Time end = hosts_.processors.occupy_from(rank(), queue_.now(), duration);
  return end == queue_.now() ? Request{} : sleep_until(end);
}

Request RankDriver::make_working_copy() {
  if (!call().library_traits.is_mpi) return {};
  const Time faults = hosts_.page_faults.begin_call(rank(), call());
  if (call().library_traits.working_copy == LibraryTraits::WorkingCopy::none) return {};
  detail::Action& action = transport_.runtime().prepare(detail::Action::pause, {});
  action.target = detail::BufferAccess::make({}, call().bytes, Datatype::u8, Memory::host);
  const Bandwidth rate = rank_map_.machine().costs().host_copying(call().uncached_share);
  transport_.executor().run_on_core(action, faults + rate.time_for(call().bytes), passes_of_copy);
  return transport_.runtime().request_for(action);
}

Request RankDriver::finish_call() {
  // The copy back to the GPU costs the same as the copy to the host.
  if (call().library_traits.through_host) return begin_call();
  const Time end = hosts_.thread_blocks.finish(rank(), call().block_set);
  return end == queue_.now() ? Request{} : sleep_until(end);
}

Task RankDriver::until_core_is_idle() {
  // The second sleep lets fibers that wake at the same instant queue their work.
  do {
    co_await sleep_until(hosts_.processors.next_free(rank()));
    co_await sleep_until(queue_.now());
  } while (hosts_.processors.next_free(rank()) > queue_.now());
}

Task RankDriver::compute_between_calls(Time duration) {
  co_await until_core_is_idle();
  while (duration > Time{}) {
    const Time before = hosts_.processors.busy_time(rank());
    co_await sleep_until(queue_.now() + duration);
    duration = hosts_.processors.busy_time(rank()) - before;
  }
}

}  // namespace collsim::sim
