// The jobs that a path given to `replay` describes.
#pragma once

#include "traces/formats/readers.hpp"
#include "traces/workloads/hpl.hpp"

namespace collsim::replay {

struct Scenario {
  struct NamedJob {
    std::string name;
    std::unique_ptr<Workload> workload;
  };

  // Jobs that run at the same time on one machine.
  std::vector<NamedJob> jobs{};
  bool is_interleaved = false;
  // HPL runs, replayed one after another. Empty if there are `jobs`.
  std::vector<HplCase> hpl{};
};

// Detects the format from the file's name and first lines.
Scenario open_scenario(const std::string& path, ReadOptions& options);

// A hash of everything that affects the replay, beyond a workload file's own text.
std::uint64_t fingerprint(const Scenario& scenario);

// Internal to traces/workloads. A workload file can name traces.
Scenario read_workload_file(const std::string& path, const std::string& yaml, ReadOptions& options);
Graph open_trace(const std::string& path, ReadOptions& options);

}  // namespace collsim::replay
