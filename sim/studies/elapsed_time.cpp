#include "sim/studies/elapsed_time.hpp"

#include <cmath>

namespace collsim::studies {

ElapsedTime::ElapsedTime(const std::vector<sim::Skip>& skips) {
  for (const auto& [from, to, skipped] : skips) {
    for (const Time start : {from, to})
      stretches_.try_emplace(start, Stretch{at(start), repeats_at(start + Time{1})});
    const Time origin = at(from);
    const double growth = to_seconds(skipped) / to_seconds(std::max(between(from, to), Time{1}));
    for (auto entry = stretches_.find(from); entry != stretches_.end(); ++entry) {
      auto& [elapsed, repeats] = entry->second;
      elapsed += entry->first < to ? from_seconds(growth * to_seconds(elapsed - origin)) : skipped;
      if (entry->first < to) repeats *= 1 + growth;
    }
  }
}

Time ElapsedTime::at(Time time) const {
  const auto& [start, stretch] = *std::prev(stretches_.upper_bound(time));
  if (stretch.repeats == 1) return stretch.elapsed + (time - start);
  return stretch.elapsed + from_seconds(stretch.repeats * to_seconds(time - start));
}

double ElapsedTime::repeats_at(Time time) const {
  return std::prev(stretches_.upper_bound(std::max(time - Time{1}, Time{})))->second.repeats;
}

}  // namespace collsim::studies
