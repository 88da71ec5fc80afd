// Traces and whole workloads: the library behind `collsim replay`.
#pragma once

#include <variant>

#include "emu/setup.hpp"
#include "models/base/yaml_keys.hpp"
#include "sim/plan/request.hpp"
#include "sim/run/loggops.hpp"
#include "traces/workloads/hpl.hpp"

namespace collsim::plan {

struct ReplayRequest {
  std::string trace{};  // the path of a trace, of HPL.dat or of a workload in YAML
  // By default the system is simulated. LogGOPS replaces it, and an emu::Setup runs for real.
  std::variant<std::monostate, sim::LogGops, emu::Setup> backend{};
  SystemRequest system{};
  JobRequest job{};
  AlgorithmRequest algorithms{};     // its name is not used
  std::vector<std::string> rules{};  // each an algorithm, "operation=algorithm", or a file's path
  SimOptions options{};
  int workers = sim::in_process;
  std::optional<FlopRate> flops{};
  std::optional<Bytes> eager_limit{};
  std::optional<ProgressMode> progress{};
  bool counts_link_bytes = false;  // reports each link's bytes in the first job's outcome
  bool finds_critical_path = false;
  bool keeps_spans = false;
  std::vector<YamlKey> training_keys{};  // they replace those of each training step
  // For Chakra.
  std::optional<int> ranks{};
  std::optional<std::string> groups{};
  // For HPL.
  std::optional<std::string> bcast{};
  std::optional<FlopRate> panel_flops{};
  bool non_blocking = false;
};

// One job of the workload, or one combination of HPL's settings.
struct ReplayedJob {
  std::string name;
  replay::Outcome outcome;
  std::shared_ptr<const Machine> machine{};  // null unless it was simulated
  std::optional<FlopRate> flop_rate{};       // of a rank, if the job gives its work in flops
  std::optional<replay::HplShape> hpl{};
  std::optional<Time> alone{};  // where jobs share the machine: its time without the others
  std::optional<replay::TrainingFigures> training{};
};

struct ReplayResults {
  std::shared_ptr<const Cluster> cluster;
  Memory memory;
  std::string backend;  // the name of the system or the provider, or "LogGOPS"
  std::vector<ReplayedJob> jobs;
  int nodes_used = 0;  // 0 unless all runs were simulated on one machine

  // Of the slowest job.
  [[nodiscard]] Time finish() const;
};

// With an emu::Setup, `on_results` runs in the process of rank 0.
void run_replay(const ReplayRequest& request,
                const std::function<void(const ReplayResults&)>& on_results,
                const Diagnostics& diagnostics);

}  // namespace collsim::plan
