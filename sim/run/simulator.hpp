#pragma once

#include "sim/engine/victims.hpp"
#include "sim/run/rank_driver.hpp"
#include "sim/simgrid/platform.hpp"

namespace collsim::sim {

// Owns all the state of one simulation, and runs its event loop. The caller spawns the ranks.
class Simulator {
 public:
  // With a platform, SimGrid's engine advances the clock. With null, the simulator does, and the
  // results are the same. The point must outlive the simulator.
  Simulator(const Point& point, Platform* platform);

  [[nodiscard]] RankMap& rank_map() { return rank_map_; }
  [[nodiscard]] EventQueue& queue() { return queue_; }
  [[nodiscard]] Flows& flows() { return flows_; }
  [[nodiscard]] const Processors& processors() const { return hosts_.processors; }
  [[nodiscard]] Nic& nic() { return *nic_; }
  [[nodiscard]] SimTransport& transport() { return transport_; }
  [[nodiscard]] RankDriver& driver() { return driver_; }
  [[nodiscard]] Time now() const { return queue_.now(); }

  [[nodiscard]] bool has_batched() const { return solver_->has_batched(); }
  // Call this before any rank runs.
  void count_victims_into(Victims& victims);

  // Runs until no event is left.
  void run(const std::function<void()>& after_each_instant);
  // The cost of the simulation so far, in units of one uncontended message.
  [[nodiscard]] double work();

 private:
  void set_bandwidth(LinkId link, Bandwidth bandwidth);
  Time next_instant();
  void run_instant(Time now);

  RankMap rank_map_;
  EventQueue queue_;
  Platform* platform_;
  std::unique_ptr<TurnFinder> turn_finder_;  // null unless the fabric is lossless
  std::unique_ptr<FlowSolver> solver_;
  Flows flows_;
  Hosts hosts_{rank_map_, queue_};
  std::unique_ptr<Nic> nic_ = make_nic(rank_map_, queue_, hosts_.processors);
  SimTransport transport_{rank_map_, queue_, flows_, hosts_, *nic_};
  RankDriver driver_{rank_map_, queue_, hosts_, transport_};
  std::uint64_t instants_ = 0;
};

}  // namespace collsim::sim
