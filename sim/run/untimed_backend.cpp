#include "sim/run/untimed_backend.hpp"

namespace collsim::sim {
namespace {

// An algorithm may fork before it first suspends, and a fork needs a running fiber. This wrapper
// delays the call until its fiber runs.
Task call_once(Comm comm, const Point* point) {
  if (point->overlap.progress == ProgressMode::adapter) comm = comm.on_adapter();
  co_await point->variant(comm, call_for(point->job, comm.rank(), point->variant.settings));
}

}  // namespace

UntimedBackend::UntimedBackend(const RankMap& rank_map, bool shortens_loops)
    : rank_map_(rank_map), runtime_(rank_map.layout(), *this, *this, this, this) {
  if (shortens_loops) runtime_.set_loop_hook(this);
}

void UntimedBackend::spawn(WorldRank rank) {
  runtime_.spawn(rank, call_once(runtime_.world(rank), &rank_map_.point()));
}

int UntimedBackend::begin_iteration(const detail::Loop& loop) {
  has_shortened_loops_ = true;
  return loop.index == loop.lead_in ? loop.count - 2 - loop.index : 0;
}

}  // namespace collsim::sim
