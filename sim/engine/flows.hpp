#pragma once

#include <deque>
#include <functional>
#include <set>

#include "sim/engine/flow_solver.hpp"

namespace collsim::sim {

// Puts flows on the machine's links, and keeps them going as cables slow down and fail.
class Flows {
 public:
  using SetBandwidth = std::function<void(LinkId, Bandwidth)>;

  // Schedules the machine's faults, and starts its background traffic.
  Flows(const Machine& machine, EventQueue& queue, FlowSolver& solver, SetBandwidth set_bandwidth);

  // From now on, adds each flow's bytes to the links that carry them, except background traffic.
  void count_into(std::vector<double>& link_bytes) { link_bytes_ = &link_bytes; }
  // The number of times that the fabric has been rerouted after a failure. Within one epoch, routes
  // stay the same.
  [[nodiscard]] std::uint32_t epoch() const { return epoch_; }
  // Sets the flow's links from its two ends. The returned route lasts until the next call.
  const Route& route(Flow& flow) {
    flow.epoch = epoch_;
    machine_.route(flow.from, flow.to, route_, flow.route_kind, epoch_);
    flow.set_route(route_);
    return route_;
  }
  // False if the flow takes no time, and so will not fire.
  bool start(Flow& flow, Bytes bytes) {
    if (bytes == 0 || (flow.links.empty() && flow.limit.unlimited())) return false;
    if (flow.epoch != epoch_ || !dead_links_.empty()) {
      start_with_faults(flow, bytes);
    } else {
      if (link_bytes_ != nullptr) [[unlikely]]
        count(flow, bytes, +1);
      solver_.start(flow, bytes);
    }
    return true;
  }

 private:
  struct ScheduledChange final : Event {
    explicit ScheduledChange(std::function<void()> what) : apply(std::move(what)) {}
    void fire() override { apply(); }
    std::function<void()> apply;
  };
  struct Background final : Flow {
    void fire() override {}
  };

  void count(const Flow& flow, Bytes bytes, double sign);
  void stall_if(const std::function<bool(const Flow&)>& should_stall);
  void start_background();
  void start_with_faults(Flow& flow, Bytes bytes);
  [[nodiscard]] bool crosses_dead_link(const Flow& flow) const;
  void apply(const CableFault& fault);
  void begin_epoch();

  const Machine& machine_;
  FlowSolver& solver_;
  SetBandwidth set_bandwidth_;
  Route route_;
  std::vector<double>* link_bytes_ = nullptr;
  std::uint32_t epoch_ = 0;
  std::set<LinkId> dead_links_;
  std::vector<FlowSolver::RemainingFlow> stalled_;
  std::deque<ScheduledChange> changes_;
  std::deque<Background> background_;
};

}  // namespace collsim::sim
