#pragma once

#include "algorithms/drivers/action_tracer.hpp"
#include "cli/commands.hpp"
#include "cli/output_file.hpp"

namespace collsim::cli {

// Chrome's trace format, with a process for each run and a thread for each rank. Without a path it
// writes nothing.
class Timeline {
 public:
  static constexpr double max_messages = 1e6;

  explicit Timeline(const Flag& path);
  [[nodiscard]] bool is_wanted() const { return file_.has_value(); }
  void add(const std::string& title, int ranks, const std::vector<drivers::ActionRecord>& actions);
  void write() const;

 private:
  std::optional<OutputFile> file_;
  std::string events_;
  int runs_ = 0;
  std::uint64_t arrows_ = 0;
};

}  // namespace collsim::cli
