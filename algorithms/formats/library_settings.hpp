#pragma once

#include "algorithms/libraries/library.hpp"
#include "models/system/system.hpp"

namespace collsim {

// 27 for "2.27".
int nccl_minor_version(std::string_view version);

// The library, with the version and settings that the system's library.* keys give.
Library library_of(Library::Name name, const System& system);

}  // namespace collsim
