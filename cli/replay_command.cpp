#include "cli/page.hpp"
#include "cli/replay_report.hpp"
#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "cli/timeline.hpp"

namespace collsim::cli {
namespace {

using Given = std::initializer_list<std::pair<std::string_view, bool>>;

void warn_if_given(Given flags, std::string_view reason) {
  for (const auto& [name, is_given] : flags) {
    if (is_given) warn(fmt::format("{} has no effect, as {}.", name, reason));
  }
}

void check_backend_flags(const ReplayFlags& flags) {
  const ReplayFlags defaults;
  if (flags.loggops && flags.emu) throw InputError("--loggops and --emu exclude each other.");
  if (flags.loggops && flags.eager_limit)
    throw InputError("under --loggops, the eager limit is its S, so not --eager-limit.");
  if (flags.loggops || flags.emu) {
    warn_if_given({{"--nodes", flags.nodes.has_value()},
                   {"--placement", flags.placement != defaults.placement},
                   {"--seed", flags.seed != defaults.seed},
                   {"--transport", flags.transport.has_value()},
                   {"--cold", flags.cold},
                   {"--sharing", flags.sharing.has_value()},
                   {"--exact", flags.exact}},
                  "no machine is simulated");
  }
  if (flags.loggops) {
    warn_if_given({{"--system", flags.system.has_value()},
                   {"--set", !flags.overrides.empty()},
                   {"--ranks-per-node", flags.ranks_per_node.has_value()},
                   {"--progress", flags.progress.has_value()}},
                  "--loggops replaces the system");
  }
  if (!flags.emu) {
    warn_if_given({{"--provider", flags.live.provider.has_value()},
                   {"--interface", flags.live.interface.has_value()},
                   {"--timeout", flags.live.timeout != defaults.live.timeout}},
                  "only --emu runs for real");
  }
}

std::optional<FlopRate> parse_rate(std::string_view name, const Flag& flag) {
  if (!flag) return std::nullopt;
  return reading(name, [&] { return parse_flop_rate(*flag); });
}

plan::ReplayRequest replay_request(const ReplayFlags& flags) {
  plan::ReplayRequest request{.trace = flags.trace,
                              .system = system_request(flags, flags.library),
                              .job = job_request(flags, flags),
                              .algorithms = algorithm_request(flags),
                              .rules = flags.algorithms,
                              .options = sim_options(flags),
                              .workers = parse_jobs(flags.jobs),
                              .flops = parse_rate("--flops", flags.flops),
                              .counts_link_bytes = flags.report || flags.explain,
                              .finds_critical_path = flags.report || flags.explain,
                              .keeps_spans = flags.timeline.has_value(),
                              .groups = flags.groups,
                              .bcast = flags.bcast,
                              .panel_flops = parse_rate("--panel-flops", flags.panel_flops),
                              .non_blocking = flags.non_blocking};
  // A replay's timeline shows whole calls, so it needs no shortcut to be turned off.
  request.options.method = parse_method(flags);
  if (flags.ranks) request.ranks = plan::parse_count("--ranks", *flags.ranks, 1, max_ranks_in_job);
  if (flags.eager_limit)
    request.eager_limit = reading(
        "--eager-limit", [&] { return parse_size(*flags.eager_limit, BareNumber::is_bytes); });
  if (flags.progress)
    request.progress = plan::parse_choice<ProgressMode>("--progress", *flags.progress,
                                                        {"calls", "thread"}, "a kind of progress");
  if (flags.loggops)
    request.backend = reading("--loggops", [&] { return sim::parse_loggops(*flags.loggops); });
  if (flags.emu) {
    EmuFlags live = flags.live;
    live.ranks_per_node = flags.ranks_per_node;
    request.backend = emu_setup(live, request.job.memory.value_or(Memory::host));
  }
  return request;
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

void write_timeline(Timeline& timeline, const plan::ReplayResults& results) {
  for (const plan::ReplayedJob& job : results.jobs) timeline.add(job.name, job.outcome);
  timeline.write();
  if (std::ranges::any_of(results.jobs, [](const auto& job) { return job.outcome.lacks_spans; }))
    warn("the timeline would be too large, so some ranks or late operations are left out.");
}

}  // namespace

int run_replay(const ReplayFlags& flags) {
  const Format format = parse_format(flags.format);
  std::optional<Rows> rows;
  if (flags.rows)
    rows = plan::parse_choice<Rows>("--rows", *flags.rows, {"job", "collective", "rank"},
                                    "a kind of row");
  Page page(flags.report);
  Timeline timeline(flags.timeline);
  check_backend_flags(flags);
  const plan::ReplayRequest request = replay_request(flags);
  const auto report = [&](const plan::ReplayResults& results) {
    std::optional<ReplayExplanations> explanations;
    if (flags.explain) explanations.emplace(request, results);
    report_replay(results, flags.emu, format, rows, explanations ? &*explanations : nullptr);
    write_timeline(timeline, results);
    if (!page.is_wanted()) return;
    if (!flags.loggops) page.add_system(results.cluster->system());
    page.add_table("Jobs", records_of(results, Rows::job));
    page.add_table("Collectives", records_of(results, Rows::collective));
    add_details(page, results.jobs);
    page.write("replay");
  };
  plan::run_replay(request, report, terminal());
  return 0;
}

}  // namespace collsim::cli
