#pragma once

#include <yaml-cpp/yaml.h>

#include <optional>
#include <string>

namespace collsim {

// Goes through YAML without building it. Throws an InputError if it is too large or too deep once
// its aliases are written out, or if a number has a thousands separator. Returns where any text
// after the first document starts, which YAML::Load ignores.
std::optional<YAML::Mark> vet_yaml_outline(const std::string& yaml, const std::string& file_name);

}  // namespace collsim
