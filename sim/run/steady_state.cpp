#include "sim/run/steady_state.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "models/base/hash.hpp"

namespace collsim::sim {
namespace {

// A shorter loop ends before it could be seen to settle.
constexpr int min_regular_iterations = 8;
// The first window, in iterations. An iteration of many actions averages its own oscillations, so
// its first window is a single one.
constexpr int first_window = 4;
constexpr double many_actions = 32;
// Coupled loops must have periods within this share of one another.
constexpr double max_spread_if_coupled = 0.03;
// Skipping whole iterations may put a loop out of step with the others by this share of its length.
constexpr double max_rounding = 0.02;
// As a share of the time of the whole loop.
constexpr double max_oscillation = 0.01;
// Contending flows can wander for hundreds of iterations, and then lock into another pace. So a
// period that varies by more than `max_fluctuation`, or that some members outrun, is watched for a
// quarter of the loop, up to a limit.
constexpr double max_fluctuation = 3e-4;
constexpr int max_iterations_watched = 400;
// Shortened runs are less certain than a steady state, so they are only for a job that has this
// many times the actions from which other shortcuts begin.
constexpr double costly_multiple = 10;

// Loops of one channel and one length may feed one another, as a tree's reduction feeds its
// broadcast. They must skip equally many iterations.
using CouplingKey = std::pair<int, int>;  // the loops' count and channel
struct CoupledLoops {
  double shortest_period = HUGE_VAL;
  double period = 0;  // the longest
  int skippable = INT32_MAX;
  int skipped = 0;
};
using Couplings = std::map<CouplingKey, CoupledLoops>;

// Fills in what each set of coupled loops skips, and returns the picoseconds that this covers; 0 if
// they cannot all skip together.
double plan_skip(Couplings& couplings, double limit, bool needs_common_pace) {
  std::map<int, double> longest_periods;  // by the loop's count
  for (const auto& [key, coupled] : couplings) {
    if (coupled.period > coupled.shortest_period * (1 + max_spread_if_coupled)) return 0;
    longest_periods[key.first] = std::max(longest_periods[key.first], coupled.period);
  }
  const CoupledLoops* slowest = nullptr;
  double common = HUGE_VAL;
  for (auto& [key, coupled] : couplings) {
    // A call lasts as long as its slowest channel, so the others may keep step with that one.
    if (!needs_common_pace) coupled.period = longest_periods[key.first];
    if (slowest == nullptr || coupled.period > slowest->period) slowest = &coupled;
    // The iterations are rounded to the nearest, so just under half of one more still fits.
    common = std::min(common, (coupled.skippable + 0.49) * coupled.period);
  }
  if (slowest == nullptr) return 0;
  const double span = std::floor(std::min(common, limit) / slowest->period) * slowest->period;
  for (auto& [key, coupled] : couplings) {
    const double iterations = span / coupled.period;
    coupled.skipped = static_cast<int>(std::lround(iterations));
    if (std::abs(iterations - coupled.skipped) > max_rounding * key.first) return 0;
  }
  return std::max(span, 0.0);
}

}  // namespace

SteadyState::SteadyState(Simulator& simulator, LoopLimit limit)
    : simulator_(simulator),
      runtime_(simulator.transport().runtime()),
      limit_(limit),
      min_window_(noise_window(simulator.rank_map().system())) {}

// A skip at the slowest member's pace holds the faster members back. That does not change when the
// slowest ends, but it would change their own times, and what a later fault finds them doing.
bool SteadyState::needs_common_pace() const {
  const Point& point = simulator_.rank_map().point();
  return point.timing == Timing::mean || point.times_first_rank ||
         traits_of(point.job.operation).point_to_point ||
         simulator_.flows().next_change() != EventQueue::never;
}

std::uint64_t SteadyState::pace_changes(std::size_t depth) const {
  std::uint64_t count = simulator_.flows().changes_applied();
  for (std::size_t outer = 0; outer < depth; ++outer)
    count += runtime_.actions_posted()[outer] + levels_[outer + 1].changes;
  return count;
}

Time SteadyState::clock_of(std::size_t depth) const {
  Time time = simulator_.now();
  for (std::size_t inner = depth + 1; inner < levels_.size(); ++inner)
    time += levels_[inner].skipped;
  return time;
}

double SteadyState::actions_per_iteration(std::size_t depth) const {
  const auto& posted = runtime_.actions_posted();
  return std::accumulate(posted.begin() + static_cast<std::ptrdiff_t>(depth), posted.end(), 0.0) /
         static_cast<double>(levels_[depth].iterations);
}

bool SteadyState::enter(detail::Loop& loop) {
  if (loop.count - 1 - loop.lead_in < min_regular_iterations) return false;
  const detail::Fiber& fiber = runtime_.running();
  const std::size_t depth = fiber.depth + 1U;
  Level& level = levels_[depth];
  // In a folded run, a channel's ring passes through all the channels that are its copies.
  const int channel = simulator_.rank_map().symmetry().first_copy_of_channel(fiber.channel);
  // A group may run one loop after another, and some of its ranks may be a loop ahead.
  const std::uint64_t key =
      hash_mix(runtime_.take_context(~loop.group, -1), static_cast<std::uint64_t>(channel));
  SharedLoop& shared =
      level.loops.try_emplace(key, SharedLoop{key, depth, loop.count, loop.lead_in, channel})
          .first->second;
  if ((shared.skip_count > 0 && !shared.is_shortened) || shared.count != loop.count)
    throw ShortcutFailed();
  shared.lead_in = std::max(shared.lead_in, loop.lead_in);
  shared.checkpoints.clear();
  loop.shared = &shared;
  loop.member = shared.members++;
  ++level.changes;
  ++level.iterations;
  return true;
}

void SteadyState::leave(const detail::Loop& loop) {
  SharedLoop& shared = *static_cast<SharedLoop*>(loop.shared);
  if (loop.index + 1 < loop.count && shared.skip_count > 0) throw ShortcutFailed();
  Level& level = levels_[shared.depth];
  ++level.changes;
  shared.reached = shared.count;
  if (++shared.members_gone == shared.members) level.loops.erase(level.loops.find(shared.key));
}

int SteadyState::begin_iteration(const detail::Loop& loop) {
  SharedLoop& shared = *static_cast<SharedLoop*>(loop.shared);
  ++levels_[shared.depth].iterations;
  // Until its last member has had data, a pipeline is still filling and its links are not all busy.
  if (loop.index == 1) ++levels_[shared.depth].changes;
  if (loop.index == limit_.iterations - 2 && shared.skip_at == 0 &&
      shared.count >= limit_.min_count)
    shorten(shared);
  if (loop.index == shared.skip_at) return shared.skip_count;
  if (loop.index > shared.reached) on_first_arrival(shared, loop.index);
  const auto checkpoint = std::ranges::find(shared.checkpoints, loop.index, &Checkpoint::index);
  if (checkpoint == shared.checkpoints.end()) return 0;
  checkpoint->times[loop.member] = clock_of(shared.depth);
  if (++checkpoint->arrivals < shared.members) return 0;
  checkpoint->completed = simulator_.now();
  if (checkpoint - shared.checkpoints.begin() == 3) shared.checkpoints.pop_front();
  if (shared.checkpoints.size() >= 3 && shared.checkpoints[2].index == loop.index)
    check_settled(shared);
  return 0;
}

void SteadyState::shorten(SharedLoop& shared) {
  if (count_of_shortened_ == 0 && !limit_.always_shortens) {
    const auto& posted = runtime_.actions_posted();
    const double actions =
        std::accumulate(posted.begin(), posted.end(), 0.0) * shared.count / limit_.iterations;
    // A shorter run would meet a fault at another point of its loops, and less noise.
    if (actions < costly_multiple *
                      static_cast<double>(simulator_.rank_map().point().shortcuts.min_actions) ||
        !simulator_.rank_map().machine().later_faults().empty() || min_window_ != Time{} ||
        simulator_.transport().has_met_cost_step()) {
      limit_ = {};
      return;
    }
  }
  if (const int earlier = std::exchange(count_of_shortened_, shared.count);
      (earlier != 0 && earlier != shared.count) || shared.lead_in > limit_.iterations - 2)
    throw ShortcutFailed();
  shared.skip_at = limit_.iterations - 2;
  shared.skip_count = shared.count - limit_.iterations;
  shared.is_shortened = true;
  shared.reached = shared.count;
  shared.checkpoints.clear();
  ++levels_[shared.depth].changes;
  simulator_.transport().tolerate_uneven_blocks();
}

// The first member to reach an iteration decides whether it is a checkpoint. The windows grow as
// the Fibonacci numbers do, so a loop that settles late, or only on average, is still caught.
void SteadyState::on_first_arrival(SharedLoop& shared, int index) {
  shared.reached = index;
  if (const std::uint64_t now = pace_changes(shared.depth); shared.measured_since != now) {
    const int window = actions_per_iteration(shared.depth) >= many_actions ? 1 : first_window;
    shared.measured_since = now;
    shared.latest_period = 0;
    shared.measured_from = index;
    shared.checkpoints.clear();
    shared.period.reset();
    shared.next_checkpoint = std::max(index, shared.lead_in) + window - 1;
    shared.windows = {window, window};
  }
  if (index != shared.next_checkpoint) return;
  shared.checkpoints.push_back({{index, std::vector<Time>(shared.members)}});
  const auto [latest, next] = shared.windows;
  if (next >= shared.count - index) return;
  shared.next_checkpoint += next;
  shared.windows = {next, latest + next};
}

void SteadyState::check_settled(SharedLoop& shared) {
  if (shared.measured_since != pace_changes(shared.depth)) return;
  Level& level = levels_[shared.depth];
  if (std::exchange(level.settled_since, shared.measured_since) != shared.measured_since) {
    level.settled = 0;
    // Work outside the loops would end unnoticed, and so change their pace.
    if (runtime_.has_work_outside_loops(shared.depth)) {
      ++level.changes;
      return;
    }
  }
  const auto& points = shared.checkpoints;
  const std::optional<Pace> pace = settled_pace(points[0], points[1], points[2]);
  if (shared.period) --level.settled;
  shared.period.reset();
  const double earlier = std::exchange(shared.latest_period, pace ? pace->period : 0);
  if (!pace || !periods_agree(earlier, pace->period) || (needs_common_pace() && !pace->is_common) ||
      pace->oscillation > max_oscillation * pace->period * shared.count ||
      points[1].times.front() - points[0].times.front() < min_window_)
    return;
  const bool fluctuates =
      std::max(pace->drift, std::abs(pace->period - earlier)) > max_fluctuation * pace->period;
  if ((fluctuates || !pace->is_common) &&
      points[2].index - shared.measured_from < std::min(shared.count / 4, max_iterations_watched))
    return;
  shared.period = pace->period;
  if (++level.settled < level.loops.size() || level.iterations < level.next_attempt) return;
  // An attempt visits every loop, so attempts are spaced out.
  level.next_attempt = level.iterations + level.loops.size();
  try_to_skip(shared);
}

void SteadyState::try_to_skip(const SharedLoop& latest) {
  const std::size_t depth = latest.depth;
  Level& level = levels_[depth];
  Couplings couplings;
  for (const auto& [key, shared] : level.loops) {
    if (shared.count >= limit_.min_count && (limit_.always_shortens || count_of_shortened_ != 0))
      return;
    CoupledLoops& coupled = couplings[{shared.count, shared.channel}];
    coupled.shortest_period = std::min(coupled.shortest_period, shared.period.value_or(0));
    coupled.period = std::max(coupled.period, shared.period.value_or(0));
    coupled.skippable = std::min(coupled.skippable, shared.skippable());
  }
  const Time until_change = simulator_.flows().next_change() - simulator_.now();
  const double span =
      plan_skip(couplings, static_cast<double>(until_change.count() - 1), needs_common_pace());

  double saved = 0;
  for (const auto& [key, shared] : level.loops)
    saved +=
        static_cast<double>(couplings[{shared.count, shared.channel}].skipped) * shared.members;
  const auto& posted = runtime_.actions_posted();
  const Point& point = simulator_.rank_map().point();
  const double actions =
      (std::accumulate(posted.begin(), posted.end(), 0.0) + saved * actions_per_iteration(depth)) *
      point.symmetry.copies_of_message();
  if (span == 0 || simulator_.transport().has_met_cost_step() ||
      actions < static_cast<double>(point.shortcuts.min_actions))
    return;

  if (span > static_cast<double>((time_horizon - elapsed()).count())) throw_past_horizon();
  const Time skipped{std::llround(span)};
  skips_.push_back({latest.checkpoints[1].completed, simulator_.now(), skipped});
  for (auto& [key, shared] : level.loops) {
    has_skipped_long_loop_ |= shared.count >= limit_.min_count;
    shared.skip_at = shared.reached + 1;
    shared.skip_count = couplings[{shared.count, shared.channel}].skipped;
    shared.reached = shared.skip_at + shared.skip_count;
    shared.checkpoints.clear();
  }
  level.skipped += skipped;
  ++level.changes;
  simulator_.flows().bring_changes_forward(std::min(skipped, until_change));
  simulator_.transport().tolerate_uneven_blocks();
}

}  // namespace collsim::sim
