// Each reader throws an InputError that names the file, and the line or record.
#pragma once

#include "models/system/system.hpp"
#include "traces/formats/source.hpp"
#include "traces/replay/graph.hpp"

namespace collsim::replay {

struct ReadOptions {
  FlopRate flops{};
  FlopRate tensor_flops{};
  std::optional<int> ranks{};           // that a capture of one rank is to stand for
  int default_ranks = 1;                // the same, where no other rank's file lies beside it
  std::optional<std::string> groups{};  // a file of Chakra's process groups
  Warnings* warnings = nullptr;
  double max_operations = 1e8;  // that the jobs of a workload in YAML may make between them
  bool is_rate_given = false;   // by the user, so that it overrules a trace's own
  bool replaces_bcast = false;  // of HPL, by one of collsim's algorithms
  // Set by the reader.
  std::vector<std::string> notes{};  // on how the trace is played
  double operations = 0;             // that they have made so far
  bool used_flops = false;
  bool used_tensor_flops = false;
  bool used_groups = false;
};

Graph read_goal(Source& source);
// From a file for each rank, or one for all.
Graph read_chakra(std::vector<std::string> files, ReadOptions& reading);
// From one trace of all ranks, or from a list of traces.
Graph read_simgrid_trace(const std::string& path, ReadOptions& reading);
Graph read_simgrid_list(Source& list, ReadOptions& reading);

}  // namespace collsim::replay
