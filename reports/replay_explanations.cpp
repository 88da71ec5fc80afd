#include "reports/replay_explanations.hpp"

#include "reports/shares.hpp"

namespace collsim::reports {
namespace {

std::string path_in_words(const plan::ReplayedJob& job) {
  const plan::ReplayPath path = plan::critical_path_of(job.outcome);
  std::string text = fmt::format("\n# Why {} takes {}\nThe critical path consists of:\n",
                                 printable(job.name), format_duration(path.seconds));
  std::size_t width = 0;
  for (const auto& part : path.parts) width = std::max(width, printable(part.name).size());
  for (const auto& [name, seconds] : path.parts)
    text += share_line(printable(name), width, seconds, path.seconds);
  return text;
}

}  // namespace

ReplayExplanations::ReplayExplanations([[maybe_unused]] const plan::ReplayRequest& request,
                                       const plan::ReplayResults& results)
    : results_(results) {
#ifndef COLLSIM_WITHOUT_SIMGRID
  if (results.jobs.front().machine) improvements_ = studies::find_improvements(request, results);
#endif
}

Record ReplayExplanations::fields_of(const plan::ReplayedJob& job) const {
  const plan::ReplayPath path = plan::critical_path_of(job.outcome);
  const bool has_remedy = !improvements_.empty() && job.outcome.finish() == results_.finish();
  return {{"path_compute_us", path.computation * 1e6},
          {"path_collectives_us", path.collectives * 1e6},
          {"path_messages_us", path.messages * 1e6},
          {"path_other_us",
           std::max(0.0, path.seconds - path.computation - path.communication()) * 1e6},
          {"busiest_link", links_.empty() ? Value() : Value(links_.front().name)},
          {"remedy", has_remedy ? Value(improvements_.front().setting) : Value()},
          {"remedy_us", has_remedy ? Value(improvements_.front().seconds * 1e6) : Value()}};
}

std::string ReplayExplanations::in_words() const {
  std::string text;
  for (const plan::ReplayedJob& job : results_.jobs) text += path_in_words(job);
  if (!results_.jobs.front().machine) return text;
  if (results_.jobs.size() > 1) text += "\n# The machine\n";
  if (!links_.empty()) text += "The busiest links, by the share of the run that they are busy:\n";
  for (const auto& link : links_)
    text += fmt::format("  {:>5.1f}%  {}, {}\n", 100 * link.busy, printable(link.name),
                        format_bandwidth(link.rate));
  if (improvements_.empty())
    return text + "Neither faster links nor more uplinks would gain 0.5%.\n";
  text += fmt::format("What helps {}most, of faster links, more uplinks and each fault removed:\n",
                      results_.jobs.size() > 1 ? "the slowest job " : "");
  for (const auto& [setting, seconds] : improvements_)
    text += fmt::format("  {:>10} {:>+5.1f}%  --set {}\n", format_duration(seconds),
                        100 * (seconds / to_seconds(results_.finish()) - 1), setting);
  return text;
}

}  // namespace collsim::reports
