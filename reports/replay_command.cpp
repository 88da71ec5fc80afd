#include "reports/commands.hpp"
#include "reports/page.hpp"
#include "reports/replay_report.hpp"
#include "reports/timeline.hpp"
#include "sim/plan/request_text.hpp"

namespace collsim::reports {
namespace {

using Given = std::initializer_list<std::pair<std::string_view, bool>>;

void warn_of_ignored_parts(const plan::ReplayRequest& request, const Diagnostics& diagnostics) {
  if (std::holds_alternative<std::monostate>(request.backend)) return;
  const auto warn_if_given = [&](Given flags, std::string_view reason) {
    for (const auto& [name, is_given] : flags) {
      if (is_given) diagnostics.warn(fmt::format("{} has no effect, as {}.", name, reason));
    }
  };
  const bool is_loggops = std::holds_alternative<sim::LogGops>(request.backend);
  if (is_loggops && request.eager_limit)
    throw InputError("under --loggops, the eager limit is its S, so not --eager-limit.");
  const sim::Method& method = request.options.method;
  warn_if_given({{"--nodes", !request.job.nodes.empty()},
                 {"--placement", request.job.placement.kind != plan::Placement::block},
                 {"--seed", request.job.seed != plan::JobRequest{}.seed},
                 {"--transport", !request.options.transports.empty()},
                 {"--cold", request.options.is_cold},
                 {"--sharing", method.shortcuts == sim::method_with(method.solver).shortcuts ||
                                   method.solver != sim::Solver::fast},
                 {"--exact", method.is_exact()}},
                "no machine is simulated");
  if (!is_loggops) return;
  warn_if_given({{"--system", !request.system.name.empty()},
                 {"--set", !request.system.overrides.empty()},
                 {"--ranks-per-node", request.job.ranks_per_node.has_value()},
                 {"--progress", request.progress.has_value()}},
                "--loggops replaces the system");
}

// The loads of the links in the first run, which has all the jobs that share the machine.
std::string topology_of(const std::vector<plan::ReplayedJob>& jobs) {
  const plan::ReplayedJob& first = jobs.front();
  Time end = first.outcome.finish();
  for (const plan::ReplayedJob& job : jobs) {
    if (job.alone) end = std::max(end, job.outcome.finish());
  }
  return first.machine ? picture_topology(*first.machine, first.outcome.link_bytes, end) : "";
}

// The page shows the last detail first.
void add_details(Page& page, const std::vector<plan::ReplayedJob>& jobs) {
  for (std::size_t index = jobs.size(); index-- > 0;) {
    RunDetail detail{jobs[index].name};
    for (const auto& [name, seconds] : plan::critical_path_of(jobs[index].outcome).parts)
      detail.path.emplace_back(name, seconds);
    if (index == 0) detail.topology = topology_of(jobs);
    page.add_detail(std::move(detail));
  }
}

void write_timeline(Timeline& timeline, const plan::ReplayResults& results,
                    const Diagnostics& diagnostics) {
  for (const plan::ReplayedJob& job : results.jobs) timeline.add(job.name, job.outcome);
  timeline.write();
  if (std::ranges::any_of(results.jobs, [](const auto& job) { return job.outcome.lacks_spans; }))
    diagnostics.warn(
        "the timeline would be too large, so some ranks or late operations are left out.");
}

}  // namespace

Rows parse_rows(std::string_view text) {
  return plan::parse_choice<Rows>("--rows", text, {"job", "collective", "rank"}, "a kind of row");
}

void run_replay(plan::ReplayRequest request, const ReplayViews& views, Output& output) {
  Page page(views.report);
  Timeline timeline(views.timeline);
  warn_of_ignored_parts(request, output.diagnostics());
  request.counts_link_bytes = request.finds_critical_path = views.report || views.explain;
  request.keeps_spans = views.timeline.has_value();
  const auto report = [&](const plan::ReplayResults& results) {
    std::optional<ReplayExplanations> explanations;
    if (views.explain) explanations.emplace(request, results);
    report_replay(results, std::holds_alternative<emu::Setup>(request.backend), views.rows,
                  explanations ? &*explanations : nullptr, output);
    write_timeline(timeline, results, output.diagnostics());
    if (!page.is_wanted()) return;
    if (!std::holds_alternative<sim::LogGops>(request.backend))
      page.add_system(results.cluster->system());
    page.add_table("Jobs", records_of(results, Rows::job));
    page.add_table("Collectives", records_of(results, Rows::collective));
    add_details(page, results.jobs);
    page.write("replay", output);
  };
  plan::run_replay(request, report, output.diagnostics());
}

}  // namespace collsim::reports
