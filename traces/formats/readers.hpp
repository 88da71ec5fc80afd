// Each reader throws an InputError that names the file, and the line or record.
#pragma once

#include "models/base/yaml_keys.hpp"
#include "models/system/system.hpp"
#include "traces/formats/source.hpp"
#include "traces/replay/graph.hpp"
#include "traces/workloads/gpu_model.hpp"

namespace collsim::replay {

struct ReadOptions {
  FlopRate flops{};
  FlopRate tensor_flops{};
  std::optional<int> ranks{};           // how many ranks a single capture stands for
  int default_ranks = 1;                // used if `ranks` is unset and the file is alone
  std::optional<std::string> groups{};  // a file of Chakra's process groups
  Warnings* warnings = nullptr;
  double max_operations = 1e8;  // over all jobs of a YAML workload
  bool is_rate_given = false;   // the user's rate overrides a trace's own
  bool replaces_bcast = false;  // a collsim algorithm replaces HPL's broadcast
  // For a training step. The model is made only if one needs it; unset, it is `tensor_flops`.
  std::function<GpuModel()> gpu{};
  std::uint64_t seed = 1;
  std::vector<YamlKey> training_keys{};  // a study's, without a prefix; they replace the file's
  std::optional<int> training_ranks{};   // those of the study's nodes, if it gives any
  // Set by the reader.
  std::vector<std::string> notes{};  // on how the trace is replayed
  double operations = 0;             // generated so far
  bool used_flops = false;
  bool used_tensor_flops = false;
  bool used_groups = false;
};

Graph read_goal(Source& source);
// From a file for each rank, or one for all.
Graph read_chakra(std::vector<std::string> files, ReadOptions& options);
// From one trace of all ranks, or from a list of traces.
Graph read_simgrid_trace(const std::string& path, ReadOptions& options);
Graph read_simgrid_list(Source& list, ReadOptions& options);
// The anchor file, if the path is one or a folder that holds one.
std::optional<std::string> find_otf2_anchor(const std::string& path);
Graph read_otf2(const std::string& anchor, ReadOptions& options);

}  // namespace collsim::replay
