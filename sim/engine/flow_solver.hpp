#pragma once

#include <functional>
#include <vector>

#include "sim/engine/flow.hpp"

namespace collsim::sim {

// Divides the bandwidth of links among flows, and fires each flow when it ends.
//
// Contention can magnify a picosecond, or the order of a tie, into several percent. To keep solvers
// comparable, every solver frees a link at the exact end of a flow. The rest of the simulation
// learns of ends only at whole picoseconds, and in the order that the flows started.
class FlowSolver {
 public:
  virtual ~FlowSolver() = default;

  static constexpr Bytes endless = UINT64_MAX;
  struct RemainingFlow {
    Flow* flow;
    Bytes bytes;
  };

  // The flow must have a link or a limit, and at least one byte.
  void start(Flow& flow, Bytes bytes) {
    flow.serial = flows_started_++;
    add(flow, bytes);
  }
  [[nodiscard]] std::uint64_t rates_computed() const { return rates_computed_; }
  [[nodiscard]] bool has_batched() const { return has_batched_; }
  [[nodiscard]] Time next_end() { return ends_.next_time(); }
  // Every instant begins with `fire_ended`, and ends with `update_rates`.
  void fire_ended(Time now);
  virtual void update_rates() = 0;
  // Stops the flows that `should_withdraw` picks. Returns their remaining bytes, in the order that
  // they started.
  virtual std::vector<RemainingFlow> withdraw_if(
      const std::function<bool(const Flow&)>& should_withdraw) = 0;
  // The same for a list of flows, each of which has `has_detoured` set.
  virtual std::vector<RemainingFlow> withdraw(std::vector<Flow*> flows);

 protected:
  virtual void add(Flow& flow, Bytes bytes) = 0;
  // Moves the flows that have ended from `ends_` to `ended`.
  virtual void collect(std::vector<Flow*>& ended);

  static constexpr std::size_t lookahead = 4;
  static constexpr std::size_t typical_flow_bytes = 384;

  EventQueue ends_;  // holds only flows
  std::uint64_t rates_computed_ = 0;
  std::uint64_t flows_started_ = 0;
  bool has_batched_ = false;  // some rate was only approximate

 private:
  std::vector<Flow*> ended_;
};

}  // namespace collsim::sim
