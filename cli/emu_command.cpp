#include "algorithms/check/check.hpp"
#include "cli/job_flags.hpp"
#include "cli/library_flags.hpp"
#include "cli/system_flags.hpp"
#include "cli/terminal.hpp"
#include "cli/time_report.hpp"
#include "cli/values.hpp"
#include "emu/emulation.hpp"
#include "sim/summary.hpp"

namespace collsim::cli {
namespace {

emu::Setup setup_from(const EmuFlags& flags, Memory memory, Timing timing) {
  emu::Setup setup;
  if (flags.ranks) setup.ranks = parse_count("--ranks", *flags.ranks, 1, most_ranks_in_job);
  if (flags.namespace_prefix) setup.ranks_per_node = 1;
  if (flags.ranks_per_node)
    setup.ranks_per_node =
        parse_count("--ranks-per-node", *flags.ranks_per_node, 1, emu::Setup::most_local_ranks);
  setup.namespace_prefix = flags.namespace_prefix.value_or("");
  setup.provider = flags.provider.value_or("");
  setup.interface = flags.interface.value_or("");
  if (memory == Memory::gpu) setup.open_device = emu::open_cuda;
  setup.always_stage =
      parse_choice<int>("--gpu-path", flags.gpu_path, {"auto", "staged"}, "a path") == 1;
  if (setup.always_stage && memory != Memory::gpu)
    throw InputError("--gpu-path needs --memory gpu.");
  setup.timing = timing;
  setup.overlap = parse_overlap(flags, Memory::host);
  if (setup.overlap.progress == Mover::adapter)
    throw InputError("--progress adapter needs CORE-Direct, which only `sim` offers.");
  setup.warmups = parse_count("--warmup", flags.warmup, 0, emu::Setup::most_repeats);
  if (flags.repeats)
    setup.repeats = parse_count("--repeats", *flags.repeats, 1, emu::Setup::most_repeats);
  setup.timeout = std::chrono::seconds(parse_count("--timeout", flags.timeout, 1, 86'400));
  return setup;
}

// Only for choosing algorithms.
Cluster cluster_for(SystemFlags flags, Memory memory) {
  if (!flags.system) flags.system = memory == Memory::gpu ? "dgx-h100" : "hdr-cpu";
  return open_cluster(flags);
}

detail::MachineSummary summary_for(const Cluster& cluster, const Layout& layout, Memory memory) {
  const Machine machine(cluster, {layout.nodes, layout.ranks_per_node});
  // Real ranks may share a GPU, which no system describes.
  detail::MachineSummary summary = sim::summarize(
      machine, layout.ranks_per_node <= cluster.most_ranks_on_gpus() ? memory : Memory::host,
      layout.cyclic);
  summary.offloads.reset();
  return summary;
}

void warn_about(const emu::Site& site) {
  if (site.cores_are_short)
    tell("warning", "there are more ranks than cores, so times include waiting for one.");
  if (site.nodes != site.layout.nodes) {
    tell(
        "warning",
        "ranks are spread unevenly over the nodes, so algorithms take each for a node of its own.");
  }
}

TimeReport::Row row_for(const emu::Site& site, const emu::Point& point,
                        const emu::Measurement& measurement) {
  return {point.variant,
          point.job,
          site.nodes,
          site.provider,
          site.gpu_path.empty() ? "" : ", path " + site.gpu_path,
          measurement.median_seconds,
          measurement.messages,
          measurement.payload_bytes,
          {{"provider", site.provider},
           {"wrong", measurement.wrong},
           {"gpu_path", site.gpu_path.empty() ? Value() : Value(site.gpu_path)},
           {"min_us", measurement.least_seconds * 1e6},
           {"max_us", measurement.most_seconds * 1e6},
           {"repeats", measurement.repeats}},
          {{"  min (us)", format_microseconds(measurement.least_seconds)},
           {"  max (us)", format_microseconds(measurement.most_seconds)},
           {"wrong", std::to_string(measurement.wrong)}}};
}

}  // namespace

int run_emu(const EmuFlags& flags) {
  const Memory memory = parse_memory(flags.memory, Memory::host);
  const Cluster cluster = cluster_for(with_library_settings(flags), memory);
  Workload workload(flags, cluster.system());
  const emu::Setup setup = setup_from(flags, memory, workload.timing());
  TimeReport report({parse_format(flags.format), workload.timing(), "Median",
                     workload.library_name(), setup.overlap});
  std::vector<std::size_t> rivals_of;
  emu::Site site;
  std::vector<emu::Point> points;
  ProgressBar bar;
  std::size_t measured = 0;

  const auto plan = [&](const emu::Site& found) {
    site = found;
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
        checking::vet(variant, job, site.layout);
    }
    if (site.rank == 0) {
      warn_about(site);
      workload.warn(site.layout.ranks());
    }
    return points;
  };
  const auto on_measurement = [&](const emu::Point& point, const emu::Measurement& measurement) {
    TimeReport::Row row = row_for(site, point, measurement);
    row.overlap = measurement.overlap;
    row.is_wrong = measurement.wrong > 0;
    report.add(std::move(row), rivals_of.at(measured++));
    bar.show(static_cast<double>(measured) / static_cast<double>(points.size()));
  };
  const auto on_finish = [&] {
    emit("");  // clears the bar
    report.finish();
  };
  emu::emulate(setup, {plan, on_measurement, on_finish});
  return 0;
}

}  // namespace collsim::cli
