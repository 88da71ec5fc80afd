// All that touches SimGrid. Its headers are heavy, so they stay out of this one.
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

  // Runs the engine with a Model of ours, which plays time 0 and then each next instant until that
  // is never. What `play_instant` throws ends the run, and is thrown from here.
  void run(const std::function<Time()>& next_instant,
           const std::function<void(Time)>& play_instant);

  // Flows as communications on SimGrid's own solver.
  [[nodiscard]] std::unique_ptr<FlowSolver> make_solver();

  void set_bandwidth(LinkId link, Bandwidth bandwidth);
  void on_bandwidth_change(const std::function<void(LinkId, Bandwidth)>& listener);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace collsim::sim
