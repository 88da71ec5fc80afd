// The parts of a new system file that extends a loaded system.
#pragma once

#include <filesystem>

#include "models/system/system.hpp"

namespace collsim {

using KeyValues = std::vector<std::pair<std::string, std::string>>;

// The value of `extends` in the file at `output`.
std::string base_named_from(const std::filesystem::path& output, const System& system);
// The keys that --set gave, with their paths as the file at `output` must name them.
KeyValues overrides_named_from(const std::filesystem::path& output, const System& system);
std::string yaml_scalar(const std::string& text);

}  // namespace collsim
