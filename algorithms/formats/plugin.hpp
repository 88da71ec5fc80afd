#pragma once

#include <string>

#include "collsim/registry.hpp"

namespace collsim {

// Registers the algorithms of a shared library, which stays loaded. Throws an InputError that names
// the file.
void load_plugin(const std::string& path, Registry& registry);

}  // namespace collsim
