// A replay on real processes, through the `emu` back end.
#include <algorithm>

#include "emu/emu_replay.hpp"
#include "models/machine/adapter_params.hpp"
#include "sim/plan/emulation.hpp"
#include "sim/plan/replay_runs.hpp"
#include "sim/point/summary.hpp"
#include "sim/run/loggops.hpp"

namespace collsim::plan {
namespace {

// A dry run under LogGOPS finds a trace's errors before any rank is launched, and matches its sends
// with its receives.
emu::DryRunMatches dry_run(const ReplayRun& run, const ReplayPolicy& policy, Time& longest) {
  emu::DryRunMatches matches;
  const auto on_pair = [&](const drivers::PostedOp& send, const drivers::PostedOp& receive) {
    const emu::DryRunMatches::Pairing pairing{send.rank, matches.pairings.size(), send.op->amount};
    matches.pairings[{send.rank, send.op}] = matches.pairings[{receive.rank, receive.op}] = pairing;
    matches.largest_buffer = std::max(matches.largest_buffer, pairing.bytes);
  };
  const auto on_selection = [&](const drivers::Selection& plan) {
    matches.largest_buffer = std::max(matches.largest_buffer, plan.job.bytes());
  };
  const Layout layout{run.ranks()};
  const sim::LogGops model{.gap_per_byte = 100, .eager_limit = policy.eager_limit()};
  for (const replay::Outcome& outcome : run.play(
           *sim::make_loggops_replay({model, layout, true, on_pair, on_selection}), layout, policy))
    longest = std::max(longest, outcome.finish());
  return matches;
}

std::vector<replay::Outcome> merged(const std::vector<std::string>& parts) {
  auto outcomes = sim::decode<std::vector<replay::Outcome>>(parts.front());
  for (std::size_t rank = 1; rank < parts.size(); ++rank) {
    const auto part = sim::decode<std::vector<replay::Outcome>>(parts[rank]);
    for (std::size_t job = 0; job < outcomes.size(); ++job) outcomes[job].merge(part[job]);
  }
  return outcomes;
}

}  // namespace

void replay_emulated(const ReplayPlan& plan, emu::Setup setup,
                     const std::function<void(const RunOutcomes&)>& on_outcomes) {
  const std::vector<ReplayRun>& runs = plan.runs;
  const ReplayPolicy& policy = plan.policy;
  setup.ranks = std::ranges::max(runs, {}, &ReplayRun::ranks).ranks();
  setup.stripes = plan.cluster.system().get(param::stripes);
  emu::require_launchable(setup);
  Time longest{};
  std::vector<emu::DryRunMatches> dry_runs;
  dry_runs.reserve(runs.size());
  for (const ReplayRun& run : runs) dry_runs.push_back(dry_run(run, policy, longest));
  // A rank may wait for as long as another computes, and that must not count as a hang.
  setup.timeout += std::chrono::duration_cast<std::chrono::seconds>(longest);

  const auto summary = [&](const RankGroup& rank_group) {
    return sim::emulated_summary(plan.cluster, rank_group.layout, policy.memory());
  };
  emu::launch_replay(setup, [&](const emu::EmuRank& rank) {
    if (rank.job_info.rank == 0) warn_of_launch(rank.job_info, plan.diagnostics);
    RunOutcomes results{rank.job_info.provider};
    for (std::size_t index = 0; index < runs.size(); ++index) {
      std::vector<std::string> parts;
      for (const bool is_warm_up : {true, false}) {
        const auto backend =
            rank.make_backend({&dry_runs[index], policy.eager_limit(), is_warm_up, summary});
        parts = rank.gather(sim::encode(runs[index].play(*backend, {runs[index].ranks()}, policy)));
      }
      if (rank.job_info.rank == 0) results.outcomes.push_back(merged(parts));
    }
    if (rank.job_info.rank == 0) on_outcomes(results);
  });
}

}  // namespace collsim::plan
