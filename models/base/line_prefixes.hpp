// What launchers and loggers put in front of each line of a program's output.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace collsim {

// The length of the prefix of `line` that matches `example`, ignoring numbers, the names of days
// and months, and the widths of blanks.
std::optional<std::size_t> prefix_like(std::string_view line, std::string_view example);

// Removes the tags and timestamps of Open MPI's mpirun, which also stand inside a line that was
// printed in pieces.
std::string without_mpirun_tags(std::string_view line);

// The length of the labels, such as "12: " and "[pod/worker-0] ", that start a line.
std::size_t size_of_labels(std::string_view line);

// The words of a prefix that name a host or a rank, and not a time.
std::string writer_in(std::string_view prefix);

}  // namespace collsim
