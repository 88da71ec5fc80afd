#include "algorithms/check/check.hpp"
#include "cli/emu_flags.hpp"
#include "cli/job_flags.hpp"
#include "cli/library_flags.hpp"
#include "cli/page.hpp"
#include "cli/terminal.hpp"
#include "cli/time_report.hpp"
#include "cli/timeline.hpp"

namespace collsim::cli {
namespace {

TimeReport::Row row_for(const emu::JobInfo& site, const emu::BenchmarkCase& point,
                        const emu::Measurement& measurement) {
  return {point.variant,
          point.job,
          site.provider,
          site.gpu_path.empty() ? "" : ", path " + site.gpu_path,
          measurement.median_seconds,
          measurement.messages,
          measurement.payload_bytes,
          {{"provider", site.provider},
           {"wrong", measurement.wrong},
           {"gpu_path", site.gpu_path.empty() ? Value() : Value(site.gpu_path)},
           {"min_us", measurement.min_seconds * 1e6},
           {"max_us", measurement.max_seconds * 1e6},
           {"repeats", measurement.repeats}},
          {{"  min (us)", format_microseconds(measurement.min_seconds)},
           {"  max (us)", format_microseconds(measurement.max_seconds)},
           {"wrong", std::to_string(measurement.wrong)}}};
}

void write_page(Page& page, const System& system, const emu::JobInfo& site,
                const std::vector<emu::BenchmarkCase>& points, const std::vector<Record>& records) {
  constexpr Bytes largest_in_steps = Bytes{64} << 20;
  std::vector<std::string> names;
  for (const auto& [variant, job] : points) {
    const bool is_providers =
        std::ranges::count(site.offloads, variant.algorithm->name, &Algorithm::name) > 0;
    names.push_back(is_providers || job.bytes() > largest_in_steps
                        ? ""
                        : fmt::format("{} {}", name_of(job.operation), variant.algorithm->name));
  }
  const std::vector<bool> chosen = choose_closeups(names);
  for (std::size_t index = 0; index < points.size(); ++index) {
    const auto& [variant, job] = points[index];
    const std::string steps = chosen[index] ? picture_steps(variant, job, site.layout) : "";
    if (!steps.empty()) page.add_closeup({.title = title_of(variant, job), .steps = steps});
  }
  page.add_system(system);
  page.add_table("Results", records);
  page.write("emu");
}

}  // namespace

int run_emu(const EmuFlags& flags) {
  const Memory memory = parse_memory(flags.memory, Memory::host);
  const Cluster cluster = cluster_for(with_library_settings(flags), memory);
  JobMatrix workload(flags, cluster.system());
  emu::Setup setup = setup_from(flags, memory, workload.timing());
  Page page(flags.report);
  Timeline timeline(flags.timeline);
  setup.traces_actions = timeline.is_wanted();
  TimeReport report({parse_format(flags.format), workload.timing(), "Median",
                     workload.library_name(), setup.overlap});
  std::vector<std::size_t> rivals_of;
  emu::JobInfo site;
  std::vector<emu::BenchmarkCase> points;
  ProgressBar bar;
  std::size_t measured = 0;

  const auto plan = [&](const emu::JobInfo& found) {
    site = found;
    std::optional<Notebook> silence;  // so that each warning is printed once
    if (site.rank != 0) silence.emplace();
    for (const Algorithm& algorithm : site.offloads) workload.registry().add(algorithm);
    for (const auto& [variant, job, rivals] :
         workload.items(site.layout, memory, summary_for(cluster, site.layout, memory))) {
      points.push_back({variant, job});
      rivals_of.push_back(rivals);
      report.make_room_for(variant);
      const bool is_providers =
          std::ranges::count(site.offloads, variant.algorithm->name, &Algorithm::name) > 0;
      if (is_providers && setup.overlap.in_flight > 1)
        throw InputError("{} takes one call at a time, so not --in-flight.", variant.title());
      if (site.rank == 0 && !is_providers && !flags.unchecked &&
          workload.catalogue().is_foreign(variant))
        checking::verify(variant, job, site.layout);
    }
    if (site.rank == 0) {
      warn_about(site);
      workload.warn(site.layout.ranks());
    }
    return points;
  };
  const auto on_measurement = [&](const emu::BenchmarkCase& point,
                                  const emu::Measurement& measurement) {
    TimeReport::Row row = row_for(site, point, measurement);
    row.overlap = measurement.overlap;
    row.is_wrong = measurement.wrong > 0;
    report.add(std::move(row), rivals_of.at(measured++));
    timeline.add(title_of(point.variant, point.job), point.job.ranks(), measurement.actions);
    bar.show(static_cast<double>(measured) / static_cast<double>(points.size()));
  };
  const auto on_finish = [&] {
    emit("");  // clears the bar
    report.finish();
    timeline.write();
    if (page.is_wanted()) write_page(page, cluster.system(), site, points, report.records());
  };
  emu::emulate(setup, {plan, on_measurement, on_finish});
  return 0;
}

}  // namespace collsim::cli
