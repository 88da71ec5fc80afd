// collsim's one interface to SimGrid. SimGrid's headers are heavy, so this header includes none.
#pragma once

#include <functional>
#include <memory>

#include "sim/engine/flow_solver.hpp"

namespace collsim::sim {

// A machine as a SimGrid platform, with the engine that runs it. A process can have only one, and
// only once: SimGrid's engine is a singleton whose clock never goes back.
class Platform {
 public:
  explicit Platform(const Machine& machine);
  Platform(const Platform&) = delete;
  Platform& operator=(const Platform&) = delete;
  ~Platform();

  // Runs SimGrid's engine, which calls `run_instant` for time 0 and then for each `next_instant`,
  // until that is EventQueue::never. An exception from `run_instant` ends the run and is rethrown.
  void run(const std::function<Time()>& next_instant, const std::function<void(Time)>& run_instant);

  // A solver that starts each flow as a SimGrid communication, and lets SimGrid share the links.
  [[nodiscard]] std::unique_ptr<FlowSolver> make_solver();

  void set_bandwidth(LinkId link, Bandwidth bandwidth);
  void on_bandwidth_change(const std::function<void(LinkId, Bandwidth)>& listener);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace collsim::sim
