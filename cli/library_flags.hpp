#pragma once

#include "algorithms/libraries/library.hpp"
#include "cli/commands.hpp"
#include "models/system/system.hpp"

namespace collsim::cli {

// With the settings of --library as overrides of the system's keys.
SystemFlags with_library_settings(const JobFlags& flags);

// Nothing without --library.
std::optional<Library> library_for(const JobFlags& flags, const System& system);

}  // namespace collsim::cli
