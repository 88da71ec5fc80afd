#include "sim/run/settling.hpp"

#include <algorithm>
#include <cmath>

#include "models/machine/disturbance_params.hpp"

namespace collsim::sim {
namespace {

// Two periods agree if they differ by less than this share.
constexpr double max_drift = 0.005;
// Members keep pace with one another if none is slower than their mean by this share.
constexpr double max_spread = 0.01;

double period_of(std::size_t member, const Checkpoint& from, const Checkpoint& to) {
  return static_cast<double>((to.times[member] - from.times[member]).count()) /
         (to.index - from.index);
}

// From the last member to reach one checkpoint to the last to reach the other.
double period_of_last(const Checkpoint& from, const Checkpoint& to) {
  return static_cast<double>((std::ranges::max(to.times) - std::ranges::max(from.times)).count()) /
         (to.index - from.index);
}

}  // namespace

bool periods_agree(double a, double b) { return std::abs(a - b) <= max_drift * std::max(a, b); }

Time noise_window(const System& system) {
  constexpr int periods = 4;
  return system.get(param::noise_duration) == Time{} ? Time{}
                                                     : periods * system.get(param::noise_period);
}

std::optional<Pace> settled_pace(const Checkpoint& first, const Checkpoint& second,
                                 const Checkpoint& third) {
  const auto members = static_cast<double>(first.times.size());
  const int window = third.index - second.index;
  double mean_before = 0;
  double mean = 0;
  double mean_change = 0;
  double longest = 0;            // of any member, in the later window
  double longest_sustained = 0;  // of any member, in both windows
  for (std::size_t member = 0; member < first.times.size(); ++member) {
    const double before = period_of(member, first, second);
    const double after = period_of(member, second, third);
    mean_before += before / members;
    mean += after / members;
    mean_change += std::abs(after - before) / members;
    longest = std::max(longest, after);
    longest_sustained = std::max(longest_sustained, std::min(before, after));
  }
  if (mean <= 0) return std::nullopt;
  const double drift = std::abs(mean - mean_before);
  const Pace common{mean, true, (longest - mean) * window, drift};

  const double of_last_before = period_of_last(first, second);
  const double of_last = period_of_last(second, third);

  // All members keep one pace, though they may oscillate around it. The last to arrive must keep it
  // too, for one slow block that travels round a large ring hardly moves the mean.
  const double slowest = std::max({mean, longest_sustained, std::min(of_last_before, of_last)});
  if (periods_agree(mean_before, mean) && periods_agree(slowest, mean)) return common;

  // In a ring of unequal hops, delays travel as waves. Each member's period then varies widely, but
  // the mean is constant. A bottleneck would raise it, by slowing one more member in each
  // iteration.
  const double rise_by_bottleneck = max_spread * mean * window / members;
  const bool changes_cancel = drift < std::min(rise_by_bottleneck, mean_change / 100);
  // Waves make a member vary over time about as much as members differ from one another.
  const bool nobody_stays_slow = longest_sustained - mean < 4 * mean_change;
  if (changes_cancel && nobody_stays_slow) return common;

  // A bottleneck sets the pace of the whole loop, long before it has slowed every member.
  // The others are then still drifting, so their oscillation means nothing.
  if (periods_agree(of_last_before, of_last) && periods_agree(longest_sustained, of_last))
    return Pace{of_last, of_last <= mean * (1 + max_spread), 0, std::abs(of_last_before - of_last)};
  return std::nullopt;
}

}  // namespace collsim::sim
