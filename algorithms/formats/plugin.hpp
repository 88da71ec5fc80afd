#pragma once

#include <string>

#include "collsim/registry.hpp"

namespace collsim {

// Adds a shared library's algorithms. It stays loaded. Throws an InputError that names it.
void load_plugin(const std::string& path, Registry& registry);

}  // namespace collsim
