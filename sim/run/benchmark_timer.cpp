#include "sim/run/benchmark_timer.hpp"

#include <cmath>

#include "models/base/hash.hpp"

namespace collsim::sim {
namespace {

int skew_period_of(const Job& job) {
  // This many draws span nearly the whole window, so more would only keep the job from folding.
  constexpr int min_draws = 128;
  if (job.node_map) return job.nodes;
  int period = std::min(job.nodes, (min_draws + job.ranks_per_node - 1) / job.ranks_per_node);
  while (job.nodes % period != 0) ++period;
  return period;
}

}  // namespace

BenchmarkTimer::BenchmarkTimer(const Point& point)
    : point_(point), skew_period_(skew_period_of(point.job)) {}

bool BenchmarkTimer::has_skew() const {
  return point_.library_traits.is_mpi && point_.timing != Timing::queued &&
         !traits_of(point_.job.operation).point_to_point && skew_() != Time{};
}

Time BenchmarkTimer::start_of(int rank) const {
  if (!has_skew()) return {};
  const Job& job = point_.job;
  if (skew_period_ < job.nodes) {
    const Layout layout{job.nodes, job.ranks_per_node, point_.cyclic};
    rank = layout.rank_at(layout.node_of(WorldRank{rank}) % skew_period_,
                          layout.slot_of(WorldRank{rank}));
  }
  const double draw = to_unit_interval(
      hash_mix(point_.machine->shape().seed + 1, static_cast<std::uint64_t>(rank)));
  return from_seconds(draw * to_seconds(skew_()) * std::log2(job.ranks()));
}

void BenchmarkTimer::stop(int rank, RankTimes times) {
  if (!is_timed(point_.job, rank) || (point_.times_first_rank && rank != 0)) return;
  const Time taken = times.end - start_of(rank);
  end_ = std::max(end_, times.end);
  longest_ = std::max(longest_, taken);
  total_seconds_ += to_seconds(taken);
  total_late_seconds_ += to_seconds(times.end - times.halfway);
  total_receive_rate_ +=
      times.last_receipt == Time{} ? HUGE_VAL : 1 / to_seconds(times.last_receipt);
  ++ranks_;
}

double BenchmarkTimer::seconds() const {
  if (point_.timing == Timing::mean) return total_seconds_ / ranks_;
  const int simulated = point_.rounds();
  if (point_.timing == Timing::slowest || simulated == point_.timed_calls)
    return to_seconds(longest_);
  // The calls that were not simulated are extrapolated from the mean pace of all ranks, since no
  // single rank's pace is steady.
  const int late_rounds = simulated - simulated / 2;
  const double pace = total_late_seconds_ / ranks_ / late_rounds;
  return (to_seconds(longest_) + (point_.timed_calls - simulated) * pace) * simulated /
         point_.timed_calls;
}

}  // namespace collsim::sim
