#pragma once

#include "algorithms/libraries/library.hpp"

namespace collsim {

// Reads an Open MPI rules file: classic, classic version 2, or JSON. Throws an InputError that
// names the line, even where Open MPI would silently ignore the file.
TunedRules read_tuned_rules(const std::string& path);

// Writes the classic form, which Open MPI 4.1 and 5.0 read. Blocks and rules must ascend and not
// overlap. Ranks and sizes with no rule get the built-in choice.
std::string write_tuned_rules(const TunedRules& rules, std::string_view comment);

}  // namespace collsim
