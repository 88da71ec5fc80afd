#pragma once

#include <deque>

#include "cli/job_flags.hpp"
#include "sim/simulation.hpp"

namespace collsim::cli {

// Every point of a `sim` request, chosen and vetted before any of them runs.
class SimPlan {
 public:
  SimPlan(const SimFlags& flags, const Workload& workload, const Cluster& cluster);

  [[nodiscard]] const std::vector<sim::Point>& points() const { return points_; }
  // By the cost formulas.
  [[nodiscard]] double messages() const { return messages_; }
  [[nodiscard]] Bytes memory_per_point() const { return memory_per_point_; }

 private:
  void add(const Workload& workload, const Layout& layout, sim::Point point);
  void name_unused_settings(const SimFlags& flags, const Cluster& cluster) const;

  Registry registry_;
  std::vector<Transport> transports_;
  std::deque<Machine> machines_;
  std::vector<sim::Point> points_;
  double messages_ = 0;
  Bytes memory_per_point_ = 0;
};

}  // namespace collsim::cli
