// Why a call takes as long as it does.
#pragma once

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
  struct Remedy {
    std::string setting;  // as --set takes it
    double seconds = 0;
  };

  double seconds = 0;  // of the slowest rank
  std::array<double, 6> causes{};
  std::uint64_t messages_on_path = 0;
  std::vector<Link> links{};            // the busiest first
  std::vector<std::string> findings{};  // of parts that are worse than their like
  std::optional<double> lower_bound{};
  std::vector<Remedy> remedies{};  // the best first, and only those that help
};

// All but the remedies.
Explanation explain(const sim::Point& point, const sim::RunTrace& trace);

// Runs the point again with each parameter that could matter made twice as good, or each fault
// gone. `seconds` is its prediction.
std::vector<Explanation::Remedy> find_remedies(sim::Point point, const Explanation& explanation,
                                               double seconds, int jobs);

// That no algorithm can beat: one latency, and the data that must cross the narrowest cut: round a
// node, a leaf group or a pod, or through the middle. Within one NVLink domain, round a GPU.
// Unset where there is no such simple bound.
std::optional<double> lower_bound(const sim::Point& point);

}  // namespace collsim::studies
