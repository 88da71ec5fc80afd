// All that a path given to `replay` asks for.
#pragma once

#include "traces/formats/readers.hpp"
#include "traces/workloads/hpl.hpp"

namespace collsim::replay {

struct Scenario {
  struct Tenant {
    std::string name;
    std::unique_ptr<Graph> workload;
  };

  // These share the machine.
  std::vector<Tenant> jobs{};
  bool is_interleaved = false;
  // Or else these run one after another.
  std::vector<HplCase> hpl{};
};

// Tells the format by the name and the first lines.
Scenario open_scenario(const std::string& path, ReadOptions& reading);

// Differs, but for a rare chance, between scenarios that would not play alike.
std::uint64_t fingerprint(const Scenario& scenario);

// For open_scenario, and each for the other.
Scenario read_workload_file(const std::string& path, const std::string& yaml, ReadOptions& reading);
Graph open_trace(const std::string& path, ReadOptions& reading);

}  // namespace collsim::replay
