#pragma once

#include <map>

#include "sim/transport/run_trace.hpp"

namespace collsim::studies {

// Converts the times of a trace to those of the run without its skips. The time that a skip left
// out is spread over the steady state that it would have repeated.
class ElapsedTime {
 public:
  explicit ElapsedTime(const std::vector<sim::Skip>& skips);

  [[nodiscard]] Time at(Time time) const;
  [[nodiscard]] Time between(Time from, Time to) const { return at(to) - at(from); }
  // How many times over the run repeats what the trace shows just before `time`.
  [[nodiscard]] double repeats_at(Time time) const;

 private:
  struct Stretch {
    Time elapsed;  // at its start
    double repeats;
  };

  std::map<Time, Stretch> stretches_{{Time{}, {Time{}, 1}}};  // by start
};

}  // namespace collsim::studies
