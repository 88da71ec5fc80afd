// Workloads made from the keys under `prefix` in a workload file.
#pragma once

#include "models/system/yaml_keys.hpp"
#include "traces/formats/readers.hpp"

namespace collsim::replay {

Graph make_training_step(const std::vector<YamlKey>& keys, const std::string& prefix,
                         Reading& reading);
Graph make_halo_exchange(const std::vector<YamlKey>& keys, const std::string& prefix,
                         Reading& reading);

}  // namespace collsim::replay
