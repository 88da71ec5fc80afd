#include "sim/plan/replay_explanation.hpp"

#include <algorithm>

namespace collsim::plan {

using replay::Activity;

std::string name_of_activity(const replay::Outcome& outcome, std::uint32_t activity) {
  constexpr std::array fixed{"computation", "send",     "receive",
                             "pause",       "overhead", "skipped iterations"};
  if (activity < Activity::first_row) return fixed.at(activity);
  const replay::Row& row = outcome.rows[activity - Activity::first_row];
  return fmt::format("{} {} ({})", row.group, row.operation, row.algorithm);
}

ReplayPath critical_path_of(const replay::Outcome& outcome) {
  ReplayPath path;
  for (std::uint32_t activity = 0; activity < outcome.critical_path.size(); ++activity) {
    const double seconds = to_seconds(outcome.critical_path[activity]);
    path.seconds += seconds;
    if (activity == Activity::computation) path.computation = seconds;
    if (activity >= Activity::first_row) path.collectives += seconds;
    if (activity == Activity::send || activity == Activity::receive) {
      path.messages += seconds;
    } else if (seconds > 0) {
      path.parts.push_back({name_of_activity(outcome, activity), seconds});
    }
  }
  if (path.messages > 0) path.parts.push_back({"point-to-point messages", path.messages});
  std::ranges::stable_sort(path.parts, std::greater{}, &ReplayPath::Part::seconds);
  return path;
}

std::vector<BusyLink> busiest_links(const ReplayResults& results) {
  constexpr std::size_t max_listed = 5;
  const ReplayedJob& first = results.jobs.front();
  const std::vector<double>& bytes = first.outcome.link_bytes;
  // Only the first run's bytes are counted. It has all jobs, unless they are HPL's.
  const double seconds = to_seconds(first.hpl ? first.outcome.finish() : results.finish());
  std::vector<std::pair<double, LinkId>> loads;  // negated, so the worst sorts first
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    const auto link = static_cast<LinkId>(index);
    if (bytes[index] == 0 || first.machine->peak_bandwidth(link).unlimited()) continue;
    loads.emplace_back(-bytes[index] / first.machine->peak_bandwidth(link).bytes_per_second, link);
  }
  std::ranges::sort(loads);
  loads.resize(std::min(loads.size(), max_listed));
  std::vector<BusyLink> links;
  links.reserve(loads.size());
  for (const auto& [busy, link] : loads)
    links.push_back(
        {first.machine->name_of(link), first.machine->bandwidth(link), -busy / seconds});
  return links;
}

}  // namespace collsim::plan
