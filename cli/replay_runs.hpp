// What a replay plays, and the three places where it can.
#pragma once

#include "cli/replay_policy.hpp"
#include "models/machine/machine.hpp"
#include "sim/run/worker_pool.hpp"

namespace collsim::cli {

// Jobs that are given places together.
struct Run {
  std::vector<const replay::Workload*> jobs;
  bool is_interleaved = false;
  std::optional<std::size_t> only{};  // that plays, while the others' places stay empty
  double rough_messages = 0;          // where it is known

  [[nodiscard]] int ranks() const;
  [[nodiscard]] std::uint64_t steps() const;
  // Jobs share no node.
  [[nodiscard]] int nodes_for(int ranks_per_node) const;
  // An outcome for each job that plays. The layout has room for all.
  [[nodiscard]] std::vector<replay::Outcome> play(drivers::ReplayBackend& backend,
                                                  const Layout& layout, const ReplayPolicy& policy,
                                                  sim::Progress* progress = nullptr) const;
};

struct Results {
  std::string place;  // the system, model or provider
  std::string detail{};
  std::vector<std::vector<replay::Outcome>> outcomes{};  // by run
                                                         // On a simulated machine.
  std::vector<BillOfMaterials> parts{};                  // by run
  std::string topology{};                                // of the first run, for a page
};

Results play_simulated(const ReplayFlags& flags, const Cluster& cluster, const ReplayPolicy& policy,
                       const std::vector<Run>& runs);
Results play_loggops(std::string_view model, const ReplayPolicy& policy,
                     const std::vector<Run>& runs);
// `on_results` is called in the process of rank 0.
void play_for_real(const ReplayFlags& flags, const Cluster& cluster, const ReplayPolicy& policy,
                   const std::vector<Run>& runs,
                   const std::function<void(const Results&)>& on_results);

}  // namespace collsim::cli
