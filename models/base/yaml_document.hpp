// For sim/studies/study.cpp, the last reader that uses yaml-cpp's nodes instead of YamlNode.
#pragma once

#include <yaml-cpp/yaml.h>

#include "models/base/yaml.hpp"

namespace collsim {

inline YAML::Node load_yaml_map(const std::string& yaml, const std::string& file_name) {
  parse_yaml_map(yaml, file_name);
  return YAML::Load(yaml);
}

inline std::string cite_yaml(const std::string& file_name, const YAML::Mark& mark) {
  return file_name + ':' + std::to_string(std::max(mark.line, 0) + 1);
}

}  // namespace collsim
