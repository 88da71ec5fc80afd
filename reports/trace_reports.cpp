#include "reports/trace_reports.hpp"

#include <cmath>

#include "reports/shares.hpp"
#include "sim/point/rank_map.hpp"
#include "sim/studies/explanation.hpp"

namespace collsim::reports {
namespace {

using studies::Explanation;

constexpr std::uint64_t max_messages_in_detail = 1'000'000;

void require_traceable(const sim::Point& point, double messages) {
  constexpr double max_messages_traced = 1e7;
  if (messages > max_messages_traced) {
    throw InputError("--explain has a limit of {:.0e} simulated messages, and {} needs {:.2g}.",
                     max_messages_traced, title_of(point.variant, point.job), messages);
  }
}

std::string bound_in_words(const Explanation& explanation, double seconds) {
  if (!explanation.lower_bound || *explanation.lower_bound <= 0)
    return "No lower bound is given for a mean over ranks, for pairs, for uneven blocks, or within "
           "one host's "
           "memory.\n";
  return fmt::format(
      "Lower bound: {} us, for the data that must cross the narrowest cut. This takes {:.2f} "
      "times that.\n",
      format_microseconds(*explanation.lower_bound), seconds / *explanation.lower_bound);
}

std::string in_words(const Explanation& explanation, double seconds) {
  std::string text = fmt::format(
      "The critical path ends on the slowest rank, and has {} in the whole run. For one call:\n",
      counted(explanation.messages_on_path, "message"));
  const auto line = [&](std::string_view name, double part) {
    const double share = explanation.seconds > 0 ? part / explanation.seconds : 0;
    text +=
        fmt::format("  {:<14}{:>12} us {:>4.0f}%", name, format_microseconds(part), 100 * share);
    return share;
  };
  for (std::size_t cause = 0; cause < explanation.causes.size(); ++cause) {
    const auto width = static_cast<std::size_t>(
        std::lround(30 * line(studies::cause_names()[cause], explanation.causes[cause])));
    text += (width > 0 ? "  " : "") + std::string(width, '#') + '\n';
  }
  line("total", explanation.seconds);
  text += '\n';
  for (const std::string& finding : explanation.findings) text += printable(finding) + '\n';
  if (!explanation.links.empty()) text += "The busiest links:\n  busy  of the path\n";
  for (const Explanation::Link& link : explanation.links) {
    text += fmt::format("  {:>3.0f}% {:>11.0f}%  {}, {}\n", 100 * link.busy, 100 * link.on_path,
                        printable(link.name), format_bandwidth(link.rate));
  }
  return text + bound_in_words(explanation, seconds);
}

std::string improvements_in_words(const Explanation& explanation, double seconds) {
  constexpr std::size_t max_shown = 5;
  if (explanation.improvements.empty())
    return "No one parameter, made twice as good, helps. Nor does another routing.\n";
  std::string text =
      "What helps most, of each parameter made twice as good, other routings, and each fault "
      "removed:\n";
  for (std::size_t index = 0; index < std::min(max_shown, explanation.improvements.size());
       ++index) {
    const auto& [setting, changed] = explanation.improvements[index];
    text += fmt::format("  {:>12} us {:>+4.0f}%  --set {}\n", format_microseconds(changed),
                        100 * (changed / seconds - 1), setting);
  }
  return text;
}

// The same, for a page.
RunDetail detail_of(const std::string& title, const Explanation& explanation, double seconds) {
  RunDetail detail{.title = title, .findings = explanation.findings};
  for (std::size_t cause = 0; cause < explanation.causes.size(); ++cause)
    detail.path.emplace_back(studies::cause_names()[cause], explanation.causes[cause]);
  if (!explanation.links.empty()) {
    const Explanation::Link& link = explanation.links.front();
    detail.findings.push_back(
        fmt::format("The busiest link is {}, at {}. It is busy for {:.0f}% of the run.", link.name,
                    format_bandwidth(link.rate), 100 * link.busy));
  }
  if (explanation.lower_bound > 0) detail.findings.push_back(bound_in_words(explanation, seconds));
  if (!explanation.improvements.empty()) {
    const auto& [setting, changed] = explanation.improvements.front();
    detail.findings.push_back(fmt::format("What helps most is --set {}, which saves {:.0f}%.",
                                          setting, 100 * (1 - changed / seconds)));
  }
  return detail;
}

Record fields_of(const Explanation& explanation) {
  constexpr std::array names{"software_us",   "latency_us", "serialisation_us",
                             "contention_us", "copies_us",  "reduction_us"};
  Record record;
  for (std::size_t cause = 0; cause < names.size(); ++cause)
    record.push_back({names[cause], explanation.causes[cause] * 1e6});
  const auto& improvements = explanation.improvements;
  record.insert(
      record.end(),
      {{"lower_bound_us",
        explanation.lower_bound ? Value(*explanation.lower_bound * 1e6) : Value()},
       {"busiest_link",
        explanation.links.empty() ? Value() : Value(explanation.links.front().name)},
       {"findings",
        explanation.findings.empty()
            ? Value()
            : Value(join({explanation.findings.begin(), explanation.findings.end()}, " "))},
       {"remedy", improvements.empty() ? Value() : Value(improvements.front().setting)},
       {"remedy_us", improvements.empty() ? Value() : Value(improvements.front().seconds * 1e6)}});
  return record;
}

}  // namespace

TraceReports::TraceReports(const SimViews& views, const plan::Plan& planned)
    : plan_(planned), explains_(views.explain), page_(views.report), timeline_(views.timeline) {
  if (timeline_.is_wanted() && planned.total_messages > Timeline::max_messages) {
    throw InputError(
        "--timeline has a limit of {:.0e} messages, and this sends {:.2g}. Give one --size, or "
        "fewer ranks.",
        Timeline::max_messages, planned.total_messages);
  }
  std::vector<std::string> names;
  for (std::size_t index = 0; index < planned.points.size(); ++index) {
    const sim::Point& point = planned.points[index];
    if (explains_ && !point.shortcuts.folding && !point.shortcuts.steady_state)
      require_traceable(point, planned.messages[index]);
    names.push_back(page_.is_wanted() ? fmt::format("{} {} {}", name_of(point.job.operation),
                                                    point.variant.algorithm->name, point.job.nodes)
                                      : "");
  }
  // The largest point of each kind is shown if shortcuts make it small enough, and so is the
  // largest that is sure to be.
  const std::vector<bool> largest = choose_details(names);
  for (std::size_t index = 0; !explains_ && index < names.size(); ++index) {
    if (planned.messages[index] > static_cast<double>(max_messages_in_detail)) names[index].clear();
  }
  has_detail_ = choose_details(names);
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (largest[index]) has_detail_[index] = true;
  }
  page_.add_system(planned.points.front().machine->cluster().system());
}

Record TraceReports::add(std::size_t index, const sim::Prediction& prediction) {
  const bool has_detail =
      has_detail_[index] && (explains_ || prediction.messages_simulated <= max_messages_in_detail);
  if (!explains_ && !timeline_.is_wanted() && !has_detail) return {};
  const sim::Point& point = plan_.points[index];
  require_traceable(point, static_cast<double>(prediction.messages_simulated));
  const std::string title =
      fmt::format("{} over {}", title_of(point.variant, point.job),
                  transport_names().at(static_cast<std::size_t>(point.transport)));
  const sim::RunTrace trace = sim::run_traced(point);
  timeline_.add(title, point.job.ranks(), trace.actions);
  Explanation explanation = studies::explain(point, trace);
  std::string text = in_words(explanation, prediction.seconds);
  if (explains_) {
    explanation.improvements =
        studies::find_improvements(point, explanation, prediction.seconds, plan_.workers);
    text += improvements_in_words(explanation, prediction.seconds);
    explanations_ += fmt::format("\n# Why {} takes {} us\n{}", printable(title),
                                 format_microseconds(prediction.seconds), text);
  }
  if (has_detail) {
    constexpr std::uint64_t max_messages_in_steps = 20'000;
    RunDetail detail = detail_of(title, explanation, prediction.seconds);
    detail.topology = picture_topology(*point.machine, trace.link_bytes, trace.end);
    if (prediction.messages <= max_messages_in_steps)
      detail.steps = picture_steps(point.variant, point.job, sim::RankMap(point).layout());
    page_.add_detail(std::move(detail));
  }
  return explains_ ? fields_of(explanation) : Record{};
}

void TraceReports::finish(Output& output) {
  output.write(explanations_);
  page_.add_table("Results", output.rows());
  page_.write("sim", output);
  timeline_.write();
}

}  // namespace collsim::reports
