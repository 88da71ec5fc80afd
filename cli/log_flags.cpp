#include "cli/log_flags.hpp"

#include "cli/terminal.hpp"
#include "models/base/input_file.hpp"
#include "sim/studies/contradictions.hpp"

namespace collsim::cli {

std::vector<logs::Log> open_logs(const LogFlags& flags, const Cluster& cluster) {
  constexpr Bytes largest_log = Bytes{128} << 20;
  constexpr std::size_t max_lines = 2'000'000;
  std::vector<logs::Log> all;
  for (const std::string& argument : flags.logs) {
    const logs::Source source = logs::source_of(argument);
    all.push_back(logs::read_log(source, read_text_file(source.path, largest_log, max_lines)));
    for (const std::string& warning : all.back().warnings) log("warning", warning);
    for (const std::string& contradiction : studies::contradictions(all.back(), cluster))
      log("warning", contradiction);
  }
  return all;
}

}  // namespace collsim::cli
