// The commands that Python shares, from their flags.
#include "cli/commands.hpp"

#include "cli/job_array.hpp"
#include "cli/printer.hpp"
#include "cli/requests.hpp"

namespace collsim::cli {

using reports::Format;
using reports::parse_format;

int run_export(const ExportFlags& flags) {
  Printer printer(Format::table);
  reports::run_export(collective_request(flags), flags.output, printer);
  return 0;
}

int run_replay(const ReplayFlags& flags) {
  Printer printer(parse_format(flags.format));
  reports::ReplayViews views{{}, flags.explain, flags.report, flags.timeline};
  if (flags.rows) views.rows = reports::parse_rows(*flags.rows);
  for (const auto& [name, is_given] :
       {std::pair("--provider", flags.live.provider.has_value()),
        std::pair("--interface", flags.live.interface.has_value()),
        std::pair("--timeout", flags.live.timeout != EmuFlags().timeout)}) {
    if (is_given && !flags.emu)
      printer.diagnostics().warn(
          fmt::format("{} has no effect, as only --emu runs for real.", name));
  }
  reports::run_replay(replay_request(flags), views, printer);
  return 0;
}

int run_check(const CheckFlags& flags) {
  Printer printer(parse_format(flags.format));
  return reports::run_check(check_request(flags), flags.ranks, printer) ? 0 : 1;
}

int run_list(const ListFlags& flags) {
  Printer printer(parse_format(flags.format));
  reports::run_list(
      {flags.what, {flags.system.value_or(""), flags.overrides}, algorithm_request(flags)},
      printer);
  return 0;
}

int run_topo(const TopoFlags& flags) {
  const Names formats{"table", "csv", "json", "dot", "simgrid"};
  const std::string_view format =
      formats[plan::parse_choice<std::size_t>("--format", flags.format, formats, "a format")];
  auto view = reports::TopologyView::facts;
  if (format == "dot") view = reports::TopologyView::dot;
  if (format == "simgrid") view = reports::TopologyView::simgrid;
  plan::TopologyRequest request{system_request(flags), job_request(flags, flags)};
  if (flags.route) request.route = reports::parse_route(*flags.route);
  Printer printer(view == reports::TopologyView::facts ? parse_format(format) : Format::table);
  reports::run_topo(request, view, printer);
  return 0;
}

#ifndef COLLSIM_WITHOUT_SIMGRID

namespace {

// A fit is long, and a batch job's log has no progress bar.
Diagnostics terminal_for_fit() {
  Diagnostics diagnostics = terminal();
  if (can_show_progress()) return diagnostics;
  diagnostics.on_progress = [quarters = 0](double done) mutable {
    if (quarters < 3 && done >= (quarters + 1) / 4.0)
      log("note", fmt::format("about {}% done.", 25 * ++quarters));
  };
  return diagnostics;
}

}  // namespace

int run_sim(const SimFlags& flags) {
  Printer printer(parse_format(flags.format));
  reports::run_sim(collective_request(flags),
                   {flags.explain, flags.range, flags.report, flags.timeline}, printer);
  return 0;
}

int run_compare(const CompareFlags& flags) {
  Printer printer(parse_format(flags.format));
  reports::CompareOptions options{.range = flags.range, .report = flags.report};
  if (flags.fail_above) options.fail_above = reports::parse_fail_above(*flags.fail_above);
  reports::run_compare(log_request(flags), options, printer);
  return 0;
}

int run_calibrate(const CalibrateFlags& flags) {
  Printer printer(Format::table, terminal_for_fit());
  reports::run_calibrate(log_request(flags), reports::parse_budget(flags.budget), flags.output,
                         printer);
  return 0;
}

int run_validate(const ValidateFlags& flags) {
  Printer of_fit(Format::table, terminal_for_fit());
  Printer of_comparison(Format::table);
  reports::run_validate(flags.folder, reports::parse_budget(flags.budget),
                        plan::parse_jobs(flags.jobs), of_fit, of_comparison);
  return 0;
}

int run_tune(const TuneFlags& flags) {
  Printer printer(parse_format(flags.format));
  reports::run_tune(
      {reports::parse_target(flags.target), collective_request(flags), flags.commutative},
      {flags.output, flags.table, flags.report}, printer);
  return 0;
}

int run_sweep(const SweepFlags& flags) {
  reports::SweepFiles files{flags.output, parse_format(flags.format), flags.report};
  Printer printer(flags.output ? std::nullopt : std::optional(files.format));
  studies::SweepRequest request{flags.study,
                                reports::state_folder(flags.study, flags.state),
                                {},
                                flags.merges,
                                plan::parse_jobs(flags.jobs),
                                flags.exact};
  if (flags.lists_stored) {
    reports::list_stored_points(request.state, printer);
    return 0;
  }
  if (flags.shard) {
    request.shard = reports::parse_shard(*flags.shard, flags.merges);
  } else if (!flags.merges) {
    request.shard = shard_of_this_task();
    files.results = file_of_this_task(files.results, request.shard);
    files.report = file_of_this_task(files.report, request.shard);
  }
  reports::run_sweep(request, files, printer);
  return 0;
}

#endif

}  // namespace collsim::cli
