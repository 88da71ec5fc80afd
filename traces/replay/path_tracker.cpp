#include "traces/replay/path_tracker.hpp"

#include <algorithm>

namespace collsim::replay {
namespace {

void charge(PathTracker::Path& path, std::uint32_t activity, Time until) {
  if (path.parts.size() <= activity) path.parts.resize(activity + 1);
  path.parts[activity] += std::max(until - path.end, Time{});
  path.end = std::max(path.end, until);
}

}  // namespace

PathTracker::Path PathTracker::until(int rank, Time now) const {
  Path path = latest(rank);
  charge(path, Activity::overhead, now);
  return path;
}

void PathTracker::extend(int rank, Path before, std::uint32_t activity, Time now) {
  charge(before, activity, now);
  if (before.end >= latest(rank).end) ranks_[static_cast<std::size_t>(rank)] = std::move(before);
}

void PathTracker::extend_like(int rank, const Path& iteration_start, Path before, Time now) {
  std::vector<double> gains(before.parts.size());
  double gained = 0;
  for (std::size_t part = 0; part < gains.size(); ++part) {
    const Time earlier = part < iteration_start.parts.size() ? iteration_start.parts[part] : Time{};
    gained += gains[part] = to_seconds(std::max(before.parts[part] - earlier, Time{}));
  }
  const double slept = to_seconds(now - before.end);
  for (std::uint32_t part = 0; gained > 0 && part < gains.size(); ++part)
    charge(before, part, std::min(now, before.end + from_seconds(slept * gains[part] / gained)));
  extend(rank, std::move(before), Activity::overhead, now);
}

void PathTracker::add_send(int from, int to, std::uint64_t tag, const Path& before) {
  sends_[{to, from, tag}].push_back(before);
}

std::optional<PathTracker::Path> PathTracker::take_send(int from, int to, std::uint64_t tag) {
  const bool is_named = from != drivers::any_rank && tag != drivers::any_tag;
  auto oldest = is_named ? sends_.find({to, from, tag}) : sends_.end();
  for (auto each = sends_.lower_bound({to, 0, 0});
       !is_named && each != sends_.end() && std::get<0>(each->first) == to; ++each) {
    const bool matches = (from == drivers::any_rank || std::get<1>(each->first) == from) &&
                         (tag == drivers::any_tag || std::get<2>(each->first) == tag);
    if (matches &&
        (oldest == sends_.end() || each->second.front().end < oldest->second.front().end))
      oldest = each;
  }
  if (oldest == sends_.end()) return {};
  Path path = std::move(oldest->second.front());
  oldest->second.pop_front();
  if (oldest->second.empty()) sends_.erase(oldest);
  return path;
}

}  // namespace collsim::replay
