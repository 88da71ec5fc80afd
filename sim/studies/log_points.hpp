// From measurements to the simulations that predict them.
#pragma once

#include <map>
#include <span>

#include "sim/run/simulation.hpp"
#include "traces/logs/log.hpp"

namespace collsim::studies {

// One row of one log.
struct Sample {
  const logs::Log* log;
  const logs::Measurement* row;
};

// How far accuracy is traded for speed.
struct Effort {
  sim::Method method{};
  double queued_messages = 5e4;  // past this, only some queued calls are simulated, unless exact
};

class LogPoints {
 public:
  // Throws an InputError that names the log and the line, if the system cannot run a sample.
  LogPoints(const Cluster& cluster, const Registry& registry, std::span<const Sample> samples,
            Effort effort);

  // Repeats of a measurement share one point.
  [[nodiscard]] const std::vector<sim::Point>& points() const { return points_; }
  [[nodiscard]] std::size_t point_of(std::size_t sample) const { return point_of_[sample]; }
  // By point, from the cost formulas.
  [[nodiscard]] const std::vector<double>& messages() const { return messages_; }

 private:
  struct CachedMachine {
    Machine machine;
    detail::MachineSummary summary{};
  };

  const CachedMachine& machine_for(const logs::Measurement& row);
  void add_point(Sample sample);

  const Cluster& cluster_;
  const Registry& registry_;
  Effort effort_;
  std::map<std::tuple<int, int, Memory, bool>, CachedMachine> machines_;
  std::vector<sim::Point> points_;
  std::vector<std::size_t> point_of_;
  std::vector<double> messages_;
};

constexpr std::string_view default_mpi = "openmpi";
// The nearest version that has a tuning model, as library.nccl.version spells it. Empty if unknown.
std::string_view nccl_version_like(std::string_view version);

// The name of the profile for a measurement's library; "verbs" for perftest; empty for no library.
std::string library_name_in(const logs::Measurement& row, const System& system);

}  // namespace collsim::studies
