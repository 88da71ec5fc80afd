#pragma once

#include <string>
#include <vector>

#include "models/system/system.hpp"

namespace collsim {

// Reads a preset or a YAML file, with all that it extends, then applies "key=value" overrides.
System load_system(const std::string& name, const std::vector<std::string>& overrides = {});

}  // namespace collsim
