#pragma once

#include <string_view>

#include "models/base/diagnostics.hpp"

namespace collsim::cli {

// Writes results to standard output, at once. Throws a RunError if they cannot be written.
void emit(std::string_view text);
// From now on `emit` writes to standard error, as an output file has taken standard output.
void emit_to_standard_error();
// Writes a line to standard error. `kind` is such as "warning".
void log(std::string_view kind, std::string_view text) noexcept;

// Logs warnings and notes. Progress shows as a bar if standard error is a terminal, once a run has
// lasted a second.
const Diagnostics& terminal();
bool can_show_progress();
void clear_progress();

// Logs a warning, and keeps it for the page of --report.
void warn(const std::string& text);
std::vector<std::string>& warnings_so_far();

}  // namespace collsim::cli
