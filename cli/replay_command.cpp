#include "cli/replay_command.hpp"

#include "cli/emu_flags.hpp"
#include "cli/job_flags.hpp"
#include "cli/library_flags.hpp"
#include "cli/page.hpp"
#include "cli/placement_flags.hpp"
#include "cli/replay_schedule.hpp"
#include "cli/system_flags.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "models/machine/compute_params.hpp"

namespace collsim::cli {
namespace {

using Given = std::initializer_list<std::pair<std::string_view, bool>>;

void name_idle(Given flags, std::string_view reason) {
  for (const auto& [name, is_given] : flags) {
    if (is_given) log("warning", fmt::format("{} has no effect, as {}.", name, reason));
  }
}

void check_place_flags(const ReplayFlags& flags) {
  const ReplayFlags usual;
  if (flags.loggops && flags.emu) throw InputError("--loggops and --emu exclude each other.");
  if (flags.loggops && flags.eager_limit)
    throw InputError("under --loggops, the eager limit is its S, so not --eager-limit.");
  if (flags.loggops || flags.emu) {
    name_idle({{"--nodes", flags.nodes.has_value()},
               {"--placement", flags.placement != usual.placement},
               {"--seed", flags.seed != usual.seed},
               {"--transport", flags.transport.has_value()},
               {"--cold", flags.cold},
               {"--sharing", flags.sharing != usual.sharing}},
              "no machine is simulated");
  }
  if (flags.loggops) {
    name_idle({{"--system", flags.system.has_value()},
               {"--set", !flags.overrides.empty()},
               {"--ranks-per-node", flags.ranks_per_node.has_value()},
               {"--progress", flags.progress.has_value()}},
              "--loggops replaces the system");
  }
  if (!flags.emu) {
    name_idle({{"--provider", flags.live.provider.has_value()},
               {"--interface", flags.live.interface.has_value()},
               {"--timeout", flags.live.timeout != usual.live.timeout}},
              "only --emu runs for real");
  }
}

Cluster cluster_of(const ReplayFlags& flags) {
  if (flags.emu)
    return cluster_for(with_library_settings(flags), parse_memory(flags.memory, Memory::host));
  if (!flags.loggops) return open_cluster(with_library_settings(flags));
  JobFlags plain;
  plain.system = "ideal";
  plain.library = flags.library;
  return open_cluster(with_library_settings(plain));
}

FlopRate rate_from(std::string_view name, const Flag& flag, FlopRate usual) {
  return flag ? reading(name, [&] { return parse_flop_rate(*flag); }) : usual;
}

replay::ReadOptions reading_for(const ReplayFlags& flags, const Cluster& cluster, Memory memory) {
  const auto rate = [&](const Param<FlopRate>& on_gpu) {
    return rate_from("--flops", flags.flops,
                     cluster.system().get(memory == Memory::gpu ? on_gpu : param::host_flops));
  };
  replay::ReadOptions reading{rate(param::gpu_flops), rate(param::gpu_tensor_flops)};
  reading.is_rate_given = flags.flops.has_value();
  reading.groups = flags.groups;
  if (flags.ranks) reading.ranks = parse_count("--ranks", *flags.ranks, 1, max_ranks_in_job);
  if (flags.nodes && !flags.loggops && !flags.emu && !is_placed_by_list(flags))
    reading.default_ranks = place_jobs(flags, flags, cluster).front().layout.ranks();
  return reading;
}

void check_workload_flags(const ReplayFlags& flags, const replay::ReadOptions& reading,
                          const Schedule& schedule) {
  for (const Run& run : schedule.runs()) {
    if (reading.ranks.value_or(run.ranks()) == run.ranks()) continue;
    throw InputError(
        "--ranks is {}, but {} has {}.\n  Only one file of a Chakra trace can stand for other "
        "ranks.",
        reading.ranks.value_or(0), printable(flags.trace), run.ranks());
  }
  if (schedule.is_hpl()) {
    name_idle({{"--eager-limit", flags.eager_limit.has_value()}},
              "HPL's messages follow the system's limits");
  } else {
    name_idle(
        {{"--non-blocking", flags.non_blocking}, {"--panel-flops", flags.panel_flops.has_value()}},
        "the workload is not HPL");
    name_idle({{"--flops", flags.flops && !reading.used_flops && !reading.used_tensor_flops}},
              "the trace gives its own times");
  }
  name_idle({{"--groups", flags.groups && !reading.used_groups}}, "the trace is not Chakra's");
}

}  // namespace

void with_replay(const ReplayFlags& flags, const OnReplay& on_replay) {
  check_place_flags(flags);
  const Cluster cluster = cluster_of(flags);
  const Memory memory = flags.emu || flags.loggops ? parse_memory(flags.memory, Memory::host)
                                                   : memory_for(flags, cluster, 1);
  const ReplayPolicy policy(flags, cluster.system(), memory);

  Warnings warnings;
  replay::ReadOptions reading = reading_for(flags, cluster, memory);
  reading.warnings = &warnings;
  reading.replaces_bcast = policy.has_rule_for(Operation::bcast);
  const Schedule schedule(
      replay::open_scenario(flags.trace, reading),
      {reading.flops, rate_from("--panel-flops", flags.panel_flops, reading.flops),
       reading.replaces_bcast, flags.non_blocking});
  for (const std::string& warning : warnings) log("warning", warning);
  for (const std::string& note : reading.notes) log("note", note);
  check_workload_flags(flags, reading, schedule);

  const auto report = [&](const Results& results) {
    const std::vector<Played> jobs = schedule.jobs_in(results);
    std::vector<replay::Row> all_rows;
    for (const Played& job : jobs)
      std::ranges::copy(job.outcome.rows, std::back_inserter(all_rows));
    policy.warn_about(all_rows);
    on_replay(cluster.system(), results, jobs);
  };
  if (flags.emu) {
    play_for_real(flags, cluster, policy, schedule.runs(), report);
  } else if (flags.loggops) {
    report(play_loggops(*flags.loggops, policy, schedule.runs()));
  } else {
#ifdef COLLSIM_WITHOUT_SIMGRID
    throw InputError(
        "this collsim was built without SimGrid, so it replays only with --loggops or --emu.");
#else
    report(play_simulated(flags, cluster, policy, schedule.runs()));
#endif
  }
}

int run_replay(const ReplayFlags& flags) {
  const Format format = parse_format(flags.format);
  std::optional<Rows> rows;
  if (flags.rows)
    rows =
        parse_choice<Rows>("--rows", *flags.rows, {"job", "collective", "rank"}, "a kind of row");
  Page page(flags.report);
  with_replay(
      flags, [&](const System& system, const Results& results, const std::vector<Played>& jobs) {
        report_replay(results, jobs, format, rows);
        if (!page.is_wanted()) return;
        if (!flags.loggops) page.add_system(system);
        page.add_table("Jobs", records_of(results, jobs, Rows::job));
        page.add_table("Collectives", records_of(results, jobs, Rows::collective));
        if (!results.topology.empty())
          page.add_closeup({.title = jobs.front().alone ? "All jobs together" : jobs.front().name,
                            .topology = results.topology});
        page.write("replay");
      });
  return 0;
}

}  // namespace collsim::cli
