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

// Without empty lines. Where several hosts wrote a run each at once, each host's lines are
// together.
std::vector<Line> benchmark_lines(std::string_view text);

// Whether only a benchmark that collsim reads prints such a line.
bool marks_a_tool(std::string_view line);

}  // namespace collsim::logs
