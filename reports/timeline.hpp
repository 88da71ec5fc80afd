#pragma once

#include "algorithms/drivers/action_tracer.hpp"
#include "reports/output.hpp"
#include "reports/output_file.hpp"
#include "traces/replay/workload.hpp"

namespace collsim::reports {

// Chrome's trace format, with a process for each run and a thread for each rank. Without a path it
// writes nothing.
class Timeline {
 public:
  static constexpr double max_messages = 1e6;

  explicit Timeline(const OptionalPath& path);
  [[nodiscard]] bool is_wanted() const { return file_.has_value(); }
  void add(const std::string& title, int ranks, const std::vector<drivers::ActionRecord>& actions);
  // A replay's operations overlap, so a rank gets as many threads as it needs.
  void add(const std::string& title, const replay::Outcome& outcome);
  void write() const;

 private:
  void begin_run(const std::string& title);
  void add_event(int thread, const std::string& fields);
  void name_thread(int thread, const std::string& name);

  std::optional<OutputFile> file_;
  std::string events_;
  int runs_ = 0;
  std::uint64_t arrows_ = 0;
};

}  // namespace collsim::reports
