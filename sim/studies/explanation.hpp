// Why a call takes as long as it does.
#pragma once

#include "sim/plan/replay.hpp"
#include "sim/run/simulation.hpp"
#include "sim/studies/critical_path.hpp"

namespace collsim::studies {

// Times are in seconds, for one call, as a prediction's are.
struct Explanation {
  struct Link {
    std::string name;
    Bandwidth rate;
    double busy = 0;     // share of the run
    double on_path = 0;  // share of the critical path
  };
  struct Improvement {
    std::string setting;  // as --set takes it
    double seconds = 0;
  };

  double seconds = 0;  // of the slowest rank
  std::array<double, 6> causes{};
  std::uint64_t messages_on_path = 0;
  std::vector<Link> links{};            // the busiest first
  std::vector<std::string> findings{};  // sentences on slow cables, slow ranks and the like
  std::optional<double> lower_bound{};
  std::vector<Improvement> improvements{};  // the best first, and only those that help
};

// Fills in all but the improvements.
Explanation explain(const sim::Point& point, const sim::RunTrace& trace);

// Simulates the point again for each parameter that could matter, made twice as good, for other
// routings and more rails, and for each fault, removed. `seconds` is the point's unchanged
// prediction.
std::vector<Explanation::Improvement> find_improvements(sim::Point point,
                                                        const Explanation& explanation,
                                                        double seconds, int workers);

// Simulates the replay again with faster links, more uplinks and each fault removed. The times are
// those of its slowest job.
std::vector<Explanation::Improvement> find_improvements(const plan::ReplayRequest& request,
                                                        const plan::ReplayResults& results);

// A time that no algorithm can beat: one latency, plus the time for the data to cross the narrowest
// cut. The cuts are those around a node, a leaf group or a pod, and a bisection; within one NVLink
// domain, those around a GPU. Unset where no such bound is known.
std::optional<double> lower_bound(const sim::Point& point);

}  // namespace collsim::studies
