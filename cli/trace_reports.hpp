#pragma once

#include "cli/page.hpp"
#include "cli/timeline.hpp"
#include "sim/plan/plan.hpp"

namespace collsim::cli {

// What --explain, --timeline and --report show of `sim`'s points. Each point is simulated again,
// traced.
class TraceReports {
 public:
  // Throws an InputError if a file cannot be written, or the points are too large to trace.
  TraceReports(const SimFlags& flags, const plan::Plan& planned);

  // Returns the fields that --explain adds to the point's row.
  Record add(std::size_t index, const sim::Prediction& prediction);
  void finish(Format format, const std::vector<Record>& records);

 private:
  const plan::Plan& plan_;
  bool explains_;
  Page page_;
  Timeline timeline_;
  std::vector<bool> has_detail_;
  std::string explanations_;
};

}  // namespace collsim::cli
