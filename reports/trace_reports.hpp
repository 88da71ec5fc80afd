#pragma once

#include "reports/commands.hpp"
#include "reports/page.hpp"
#include "reports/timeline.hpp"
#include "sim/plan/plan.hpp"

namespace collsim::reports {

// What --explain, --timeline and --report show of `sim`'s points. Each point is simulated again,
// traced.
class TraceReports {
 public:
  // Throws an InputError if a file cannot be written, or the points are too large to trace.
  TraceReports(const SimViews& views, const plan::Plan& planned);

  // Returns the fields that --explain adds to the point's row.
  Record add(std::size_t index, const sim::Prediction& prediction);
  void finish(Output& output);

 private:
  const plan::Plan& plan_;
  bool explains_;
  Page page_;
  Timeline timeline_;
  std::vector<bool> has_detail_;
  std::string explanations_;
};

}  // namespace collsim::reports
