#pragma once

#include <string>

#include "models/units/units.hpp"

namespace collsim {

// The bytes of a file or pipe. Throws an InputError if it cannot be read or is over `limit`.
std::string read_input_file(const std::string& path, Bytes limit);

}  // namespace collsim
