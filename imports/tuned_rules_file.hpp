#pragma once

#include "algorithms/libraries/library.hpp"

namespace collsim {

// An Open MPI rules file in the classic form, its version 2, or JSON. Throws an InputError that
// names the line, also where Open MPI would drop the file without a word.
TunedRules read_tuned_rules(const std::string& path);

}  // namespace collsim
