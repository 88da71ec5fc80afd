#pragma once

#include <yaml-cpp/yaml.h>

#include <string>

namespace collsim {

// The one document of a file, which must be a map. Throws an InputError that names the line.
YAML::Node load_yaml_map(const std::string& yaml, const std::string& file_name);

// Such as "cluster.yaml:14".
std::string cite_yaml(const std::string& file_name, const YAML::Mark& mark);

}  // namespace collsim
