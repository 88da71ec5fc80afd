// Workloads made from the keys under `prefix` in a workload file.
#pragma once

#include "models/base/yaml_keys.hpp"
#include "traces/formats/readers.hpp"

namespace collsim::replay {

Graph make_training_step(const std::vector<YamlKey>& keys, const std::string& prefix,
                         ReadOptions& options);
Graph make_halo_exchange(const std::vector<YamlKey>& keys, const std::string& prefix,
                         ReadOptions& options);

}  // namespace collsim::replay
