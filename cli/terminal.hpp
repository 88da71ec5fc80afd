#pragma once

#include <string_view>

#include "models/base/diagnostics.hpp"

namespace collsim::cli {

// Writes results at once to standard output, or to standard error if an output file has taken that.
// Throws a RunError if they cannot be written.
void emit(std::string_view text);
// Writes a line to standard error. `kind` is such as "warning".
void log(std::string_view kind, std::string_view text) noexcept;

// Logs warnings and notes. Progress shows as a bar if standard error is a terminal, once a run has
// lasted a second.
const Diagnostics& terminal();
bool can_show_progress();
void clear_progress();

}  // namespace collsim::cli
