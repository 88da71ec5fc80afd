#pragma once

#include "algorithms/libraries/library.hpp"

namespace collsim {

// An Open MPI rules file in the classic form, its version 2, or JSON. Throws an InputError that
// names the line, also where Open MPI would drop the file without a word.
TunedRules read_tuned_rules(const std::string& path);

// In the classic form, which 4.1 and 5.0 read. Blocks and rules must ascend and not overlap.
// The ranks and sizes that they leave out get the built-in choice.
std::string write_tuned_rules(const TunedRules& rules, std::string_view comment);

}  // namespace collsim
