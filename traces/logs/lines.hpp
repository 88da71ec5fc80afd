// The lines of a log as its benchmark printed them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace collsim::logs {

struct Line {
  int number = 0;
  std::string text{};  // trimmed, and without the prefixes of launchers and loggers
  bool is_ended = true;
  std::string_view untrimmed{};
};

// Drops empty lines, and separates the interleaved output of several hosts.
std::vector<Line> benchmark_lines(std::string_view text);

// True for a line that identifies one of the supported benchmarks.
bool marks_a_tool(std::string_view line);

}  // namespace collsim::logs
