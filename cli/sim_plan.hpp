#pragma once

#include <deque>

#include "cli/job_flags.hpp"
#include "sim/run/simulation.hpp"

namespace collsim::cli {

sim::Solver parse_solver(std::string_view text);
// Says so if they will take long. Throws an InputError if they are past the limit.
void tell_if_long(double messages);

// Throws a RunError with the checker's report, if a plug-in's algorithm is wrong on any point.
void vet_plugins(const Catalogue& catalogue, const std::vector<sim::Point>& points, int jobs);

// Every point of a `sim` request, chosen before any of them runs.
class SimPlan {
 public:
  SimPlan(const SimFlags& flags, const JobMatrix& workload, const Cluster& cluster);

  [[nodiscard]] const std::vector<sim::Point>& points() const { return points_; }
  // Under --algorithm all, for the first of the points that compete for one job: their number.
  [[nodiscard]] std::size_t rivals(std::size_t index) const { return rivals_[index]; }
  // Adds the messages of algorithms that have no cost formula. It runs them, so vet them first.
  void count_messages(int jobs);
  // By the cost formulas.
  [[nodiscard]] double messages() const { return messages_; }
  [[nodiscard]] double messages(std::size_t index) const { return messages_of_points_[index]; }
  [[nodiscard]] Bytes memory_per_point() const { return memory_per_point_; }
  // Once all has run: of keys that nothing read, and of a fault that comes after the longest run.
  void warn_of_idle_settings(Time longest) const;

 private:
  void add(const JobMatrix& workload, const Layout& layout, sim::Point point, bool names_transport);
  void warn_of_flags(const SimFlags& flags) const;

  std::vector<Transport> transports_;
  std::deque<Machine> machines_;
  std::vector<sim::Point> points_;
  std::vector<std::size_t> rivals_;
  std::vector<double> messages_of_points_;
  double messages_ = 0;
  Bytes memory_per_point_ = 0;
};

}  // namespace collsim::cli
