// A replay for real.
#include <algorithm>

#include "cli/emu_flags.hpp"
#include "cli/replay_runs.hpp"
#include "emu/emu_replay.hpp"
#include "sim/run/loggops.hpp"

namespace collsim::cli {
namespace {

// A dry run finds a trace's faults before anything is launched, and pairs its messages.
emu::DryRunMatches foresee(const Run& run, const ReplayPolicy& policy, Time& longest) {
  emu::DryRunMatches matches;
  const auto on_pair = [&](const drivers::PostedOp& send, const drivers::PostedOp& receive) {
    const emu::DryRunMatches::Pairing pairing{send.rank, matches.pairings.size(), send.op->amount};
    matches.pairings[{send.rank, send.op}] = matches.pairings[{receive.rank, receive.op}] = pairing;
    matches.largest_buffer = std::max(matches.largest_buffer, pairing.bytes);
  };
  const auto on_plan = [&](const drivers::Selection& plan) {
    matches.largest_buffer = std::max(matches.largest_buffer, plan.job.bytes());
  };
  const Layout layout{run.ranks()};
  const sim::LogGops model{.gap_per_byte = 100, .eager_limit = policy.eager_limit()};
  for (const replay::Outcome& outcome :
       run.play(*sim::make_loggops_replay({model, layout, true, on_pair, on_plan}), layout, policy))
    longest = std::max(longest, outcome.finish());
  return matches;
}

std::vector<replay::Outcome> merged(const std::vector<std::string>& parts) {
  std::vector<replay::Outcome> outcomes = replay::unpack(parts.front());
  for (std::size_t rank = 1; rank < parts.size(); ++rank) {
    const std::vector<replay::Outcome> part = replay::unpack(parts[rank]);
    for (std::size_t job = 0; job < outcomes.size(); ++job) outcomes[job].merge(part[job]);
  }
  return outcomes;
}

}  // namespace

void play_for_real(const ReplayFlags& flags, const Cluster& cluster, const ReplayPolicy& policy,
                   const std::vector<Run>& runs,
                   const std::function<void(const Results&)>& on_results) {
  EmuFlags live = flags.live;
  live.ranks = std::to_string(std::ranges::max(runs, {}, &Run::ranks).ranks());
  live.ranks_per_node = flags.ranks_per_node;
  emu::Setup setup = setup_from(live, policy.memory(), Timing::slowest);
  emu::require_launchable(setup);
  Time longest{};
  std::vector<emu::DryRunMatches> foresights;
  foresights.reserve(runs.size());
  for (const Run& run : runs) foresights.push_back(foresee(run, policy, longest));
  // A rank may rightly wait while another computes.
  setup.timeout += std::chrono::duration_cast<std::chrono::seconds>(longest);

  const auto summary = [&](const RankGroup& rank_group) {
    return summary_for(cluster, rank_group.layout, policy.memory());
  };
  emu::run_live(setup, [&](const emu::LiveRank& rank) {
    if (rank.site.rank == 0) warn_about(rank.site);
    Results results{rank.site.provider, "measured, " + policy.memory_in_words()};
    for (std::size_t index = 0; index < runs.size(); ++index) {
      std::vector<std::string> parts;
      for (const bool is_warm_up : {true, false}) {
        const auto backend =
            rank.make_backend({&foresights[index], policy.eager_limit(), is_warm_up, summary});
        parts =
            rank.gather(replay::pack(runs[index].play(*backend, {runs[index].ranks()}, policy)));
      }
      if (rank.site.rank == 0) results.outcomes.push_back(merged(parts));
    }
    if (rank.site.rank == 0) on_results(results);
  });
}

}  // namespace collsim::cli
