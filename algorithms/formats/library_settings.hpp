#pragma once

#include "algorithms/libraries/library.hpp"
#include "models/system/system.hpp"

namespace collsim {

// That library, as the system has it installed.
Library library_of(Library::Name name, const System& system);

}  // namespace collsim
