#pragma once

#include "sim/simgrid/platform.hpp"
#include "sim/transport/sim_transport.hpp"

namespace collsim::sim {

// A point's machine in motion, for a driver to spawn its ranks in.
class Simulator {
 public:
  // Without a platform it steps the clock itself, to the same results. The point must outlive it.
  Simulator(const Point& point, Platform* platform);

  [[nodiscard]] RankMap& rank_map() { return rank_map_; }
  [[nodiscard]] SimTransport& network() { return network_; }
  [[nodiscard]] EventQueue& queue() { return queue_; }
  [[nodiscard]] Flows& flows() { return flows_; }
  [[nodiscard]] Time now() const { return queue_.now(); }
  // Until nothing more can happen.
  void run(const std::function<void()>& after_each_instant);
  // In messages that meet no other and move in step.
  [[nodiscard]] double work();

 private:
  void set_bandwidth(LinkId link, Bandwidth bandwidth);
  Time next_instant();
  void play_instant(Time now);

  RankMap rank_map_;
  EventQueue queue_;
  Platform* platform_;
  std::unique_ptr<FlowSolver> solver_;
  Flows flows_;
  SimTransport network_;
  std::uint64_t instants_ = 0;
};

}  // namespace collsim::sim
