#pragma once

#include <fmt/core.h>

#include <simgrid/kernel/resource/Model.hpp>

#include "sim/engine/flow_solver.hpp"
#include "sim/simgrid/versions.hpp"

namespace collsim::sim {

constexpr double finest_precision = ExactTime::slack * 1e-12;
inline std::string precision_setting(double seconds) {
  return fmt::format("{}:{}", any_simgrid::time_precision, seconds);
}

// A SimGrid model that advances the engine's clock to collsim's events. That clock is a
// double, which loses picoseconds after an hour, so events run at their own integer times.
class ClockModel final : public simgrid::kernel::resource::Model {
 public:
  ClockModel() : Model("collsim") {}

  double next_occurring_event(double now) override {
    next_ = has_begun_ ? next_instant() : Time{};
    step_ = fault || next_ == EventQueue::never ? -1 : std::max(0.0, to_seconds(next_) - now);
    return std::exchange(precision_changed_, false) ? 0 : step_;
  }

  void update_actions_state(double now, double delta) override {
    if (engine_has_flows) keep_precision_above_rounding(now);
    if (step_ < 0 || delta < step_) return;
    // The engine reports the flows that end in a step only after the step, so one empty step
    // follows.
    if (engine_has_flows && !std::exchange(has_waited_, true)) return;
    has_waited_ = false;
    has_begun_ = true;
    // An exception must not unwind through the engine.
    try {
      run_instant(next_);
      for (int left = engine_has_flows ? 0 : instants_per_step - 1; left > 0; --left) {
        const Time next = next_instant();
        if (next == EventQueue::never) break;
        run_instant(next);
      }
    } catch (...) {
      fault = std::current_exception();
    }
  }

  std::function<Time()> next_instant;
  std::function<void(Time)> run_instant;
  bool engine_has_flows = false;
  std::exception_ptr fault;

 private:
  // A step of the engine costs as much as a message, so one that has no flow to end covers many
  // instants.
  static constexpr int instants_per_step = 256;

  // SimGrid never ends a flow if the clock misses its end by more than the timing precision. So
  // that precision must grow with the clock's rounding error.
  void keep_precision_above_rounding(double now) {
    if (now * 1e-15 <= precision_) return;
    precision_ = now * 2e-15;
    precision_changed_ = true;
    s4u::Engine::set_config(precision_setting(precision_));
  }

  Time next_{};
  double step_ = -1;
  double precision_ = finest_precision;
  bool precision_changed_ = false;  // the engine needs an empty step to adopt it
  bool has_begun_ = false;          // the instant at time 0 has run
  bool has_waited_ = false;         // the empty step before this instant has been taken
};

}  // namespace collsim::sim
