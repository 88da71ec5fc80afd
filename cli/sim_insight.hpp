#pragma once

#include "cli/page.hpp"
#include "cli/sim_plan.hpp"
#include "cli/timeline.hpp"

namespace collsim::cli {

// What --explain, --timeline and --report show of `sim`'s points, each of which is run again for
// it.
class TraceReports {
 public:
  // Throws an InputError if a file cannot be written, or the points are too large to follow.
  TraceReports(const SimFlags& flags, const SimPlan& plan, int jobs);

  // Returns the fields that --explain adds to its row.
  Record look_at(std::size_t index, const sim::Prediction& prediction);
  void finish(Format format, const std::vector<Record>& records);

 private:
  const SimPlan& plan_;
  bool explains_;
  int jobs_;
  Page page_;
  Timeline timeline_;
  std::vector<bool> closeups_;
  std::string explanations_;
};

}  // namespace collsim::cli
