#include "sim/plan/replay.hpp"

#include <map>

#include "models/machine/compute_params.hpp"
#include "sim/plan/emulation.hpp"
#include "sim/plan/job_placement.hpp"
#include "sim/plan/replay_runs.hpp"
#include "sim/plan/system_setup.hpp"
#include "traces/workloads/scenario.hpp"

namespace collsim::plan {
namespace {

// Lists the runs that a scenario needs, and maps their outcomes back to the scenario's jobs.
class RunList {
 public:
  RunList(replay::Scenario scenario, const replay::HplOptions& options)
      : scenario_(std::move(scenario)), hpl_flop_rate_(options.flops) {
    for (const replay::HplCase& each : scenario_.hpl) add_hpl(each.shape, options);
    if (scenario_.jobs.empty()) return;
    ReplayRun together{{}, scenario_.is_interleaved};
    for (const auto& job : scenario_.jobs) together.jobs.push_back(job.workload.get());
    runs_.push_back(together);
    for (std::size_t job = 0; together.jobs.size() > 1 && job < together.jobs.size(); ++job)
      runs_.emplace_back(together).only = job;
  }

  [[nodiscard]] const std::vector<ReplayRun>& runs() const { return runs_; }
  [[nodiscard]] bool is_hpl() const { return !scenario_.hpl.empty(); }

  [[nodiscard]] std::vector<ReplayedJob> jobs_in(const RunOutcomes& results) const {
    const auto machine_of = [&](std::size_t run) {
      return results.machines.empty() ? nullptr : results.machines[run];
    };
    std::vector<ReplayedJob> jobs;
    for (const replay::HplCase& each : scenario_.hpl) {
      const std::size_t run = runs_of_hpl_.at(each.shape);
      jobs.push_back(
          {each.code, results.outcomes[run].front(), machine_of(run), hpl_flop_rate_, each.shape});
    }
    for (std::size_t job = 0; job < scenario_.jobs.size(); ++job) {
      jobs.push_back({scenario_.jobs[job].name, results.outcomes.front()[job], machine_of(0),
                      scenario_.jobs[job].workload->traits().flop_rate});
      jobs.back().training = scenario_.jobs[job].workload->traits().training;
      if (runs_.size() == 1) continue;
      const replay::Outcome& alone = results.outcomes[job + 1].front();
      jobs.back().alone = alone.finish();
      jobs.back().outcome.traffic = alone.traffic;
    }
    return jobs;
  }

 private:
  // Combinations that differ only in how a panel is factored share a run.
  void add_hpl(const replay::HplShape& shape, const replay::HplOptions& options) {
    if (!runs_of_hpl_.try_emplace(shape, runs_.size()).second) return;
    hpl_.push_back(replay::make_hpl(shape, options));
    runs_.push_back({.jobs = {hpl_.back().get()}, .rough_messages = shape.rough_messages()});
  }

  replay::Scenario scenario_;
  FlopRate hpl_flop_rate_;
  std::vector<std::unique_ptr<replay::Workload>> hpl_;
  std::map<replay::HplShape, std::size_t> runs_of_hpl_;
  std::vector<ReplayRun> runs_;
};

replay::ReadOptions read_options_for(const ReplayRequest& request, const Cluster& cluster,
                                     Memory memory) {
  const auto rate = [&](const Param<FlopRate>& on_gpu) {
    return request.flops.value_or(
        cluster.system().get(memory == Memory::gpu ? on_gpu : param::host_flops));
  };
  replay::ReadOptions options{rate(param::gpu_flops), rate(param::gpu_tensor_flops)};
  options.is_rate_given = request.flops.has_value();
  if (memory == Memory::gpu)
    options.gpu = [&] { return replay::gpu_model_of(cluster.system(), request.flops); };
  options.seed = request.job.seed;
  options.training_keys = request.training_keys;
  options.groups = request.groups;
  options.ranks = request.ranks;
  if (!request.job.nodes.empty() && std::holds_alternative<std::monostate>(request.backend) &&
      request.job.placement.kind != Placement::host_list) {
    options.default_ranks = place_jobs(request.job, cluster).front().layout.ranks();
    options.training_ranks = options.default_ranks;
  }
  return options;
}

void check_against_workload(const ReplayRequest& request, const replay::ReadOptions& read,
                            const RunList& list, const Diagnostics& diagnostics) {
  for (const ReplayRun& run : list.runs()) {
    if (request.ranks.value_or(run.ranks()) == run.ranks()) continue;
    throw InputError(
        "--ranks is {}, but {} has {}.\n  Only one file of a Chakra trace can stand for other "
        "ranks.",
        request.ranks.value_or(0), printable(request.trace), run.ranks());
  }
  const auto warn_if = [&](bool is_unused, std::string_view flag, std::string_view reason) {
    if (is_unused) diagnostics.warn(fmt::format("{} has no effect, as {}.", flag, reason));
  };
  const bool is_hpl = list.is_hpl();
  warn_if(is_hpl && request.eager_limit, "--eager-limit",
          "HPL's messages follow the system's limits");
  warn_if(!is_hpl && request.non_blocking, "--non-blocking", "the workload is not HPL");
  warn_if(!is_hpl && request.panel_flops, "--panel-flops", "the workload is not HPL");
  warn_if(!is_hpl && request.flops && !read.used_flops && !read.used_tensor_flops, "--flops",
          "the trace gives its own times");
  warn_if(request.groups && !read.used_groups, "--groups", "the trace is not Chakra's");
}

}  // namespace

Time ReplayResults::finish() const {
  Time end{};
  for (const ReplayedJob& job : jobs) end = std::max(end, job.outcome.finish());
  return end;
}

void run_replay(const ReplayRequest& request,
                const std::function<void(const ReplayResults&)>& on_results,
                const Diagnostics& diagnostics) {
  const auto* loggops = std::get_if<sim::LogGops>(&request.backend);
  const auto* setup = std::get_if<emu::Setup>(&request.backend);
  const SystemRequest system =
      loggops != nullptr ? SystemRequest{"ideal", {}, request.system.library} : request.system;
  Memory memory = request.job.memory.value_or(Memory::host);
  const auto cluster = setup != nullptr ? open_emulated_cluster(system, memory, diagnostics)
                                        : open_cluster(system, diagnostics);
  if (loggops == nullptr && setup == nullptr) memory = memory_for(request.job, *cluster, 1);
  const ReplayPolicy policy(request, cluster->system(), memory);

  Warnings warnings;
  replay::ReadOptions read = read_options_for(request, *cluster, memory);
  read.warnings = &warnings;
  read.replaces_bcast = policy.has_rule_for(Operation::bcast);
  const RunList list(replay::open_scenario(request.trace, read),
                     {read.flops, request.panel_flops.value_or(read.flops), read.replaces_bcast,
                      request.non_blocking});
  for (const std::string& warning : warnings) diagnostics.warn(warning);
  for (const std::string& note : read.notes) diagnostics.note(note);
  check_against_workload(request, read, list, diagnostics);

  const auto report = [&](const RunOutcomes& outcomes) {
    const ReplayResults results{cluster, memory, outcomes.backend, list.jobs_in(outcomes),
                                outcomes.nodes_used};
    std::vector<replay::Row> rows;
    for (const ReplayedJob& job : results.jobs)
      std::ranges::copy(job.outcome.rows, std::back_inserter(rows));
    policy.warn_of_choices(rows, diagnostics);
    on_results(results);
  };
  const ReplayPlan plan{request, *cluster, policy, list.runs(), diagnostics};
  if (setup != nullptr) {
    replay_emulated(plan, *setup, report);
  } else {
    report(loggops != nullptr ? replay_loggops(plan, *loggops) : replay_simulated(plan));
  }
}

}  // namespace collsim::plan
