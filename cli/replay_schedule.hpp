#pragma once

#include "cli/replay_report.hpp"
#include "traces/workloads/scenario.hpp"

namespace collsim::cli {

// The runs that a scenario needs, and the way back from their outcomes to its jobs.
class Schedule {
 public:
  Schedule(replay::Scenario scenario, const replay::HplOptions& options)
      : scenario_(std::move(scenario)), hpl_flop_rate_(options.flops) {
    for (const replay::HplCase& each : scenario_.hpl) add_hpl(each.shape, options);
    if (scenario_.jobs.empty()) return;
    Run together{{}, scenario_.is_interleaved};
    for (const auto& job : scenario_.jobs) together.jobs.push_back(job.workload.get());
    runs_.push_back(together);
    for (std::size_t job = 0; together.jobs.size() > 1 && job < together.jobs.size(); ++job)
      runs_.emplace_back(together).only = job;
  }

  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  [[nodiscard]] bool is_hpl() const { return !scenario_.hpl.empty(); }

  [[nodiscard]] std::vector<Played> jobs_in(const Results& results) const {
    std::vector<Played> jobs;
    jobs.reserve(scenario_.hpl.size() + scenario_.jobs.size());
    for (const replay::HplCase& each : scenario_.hpl)
      jobs.push_back({each.code,
                      results.outcomes[runs_of_hpl_.at(each.shape)].front(),
                      {},
                      &each,
                      runs_of_hpl_.at(each.shape),
                      hpl_flop_rate_});
    for (std::size_t job = 0; job < scenario_.jobs.size(); ++job) {
      jobs.push_back({scenario_.jobs[job].name, results.outcomes.front()[job]});
      jobs.back().flop_rate = scenario_.jobs[job].workload->flop_rate;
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
  std::vector<Run> runs_;
};

}  // namespace collsim::cli
