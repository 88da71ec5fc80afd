#pragma once

#include <deque>
#include <functional>
#include <set>
#include <span>

#include "sim/engine/flow_solver.hpp"

namespace collsim::sim {

// In a folded run, one link of each class of symmetric links carries the load of any of them.
struct LinkClass {
  LinkId representative{};
  float weight = 1;  // the copies of a simulated flow that cross each link of the class
};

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
  // The classes, by link, must outlive this object.
  void fold_links(std::span<const LinkClass> classes) { classes_ = classes; }
  // A flow that is its own copy under `own_copies` rotations says so.
  void set_route(Flow& flow, const Route& route, int own_copies = 1) const {
    flow.set_route(route);
    if (!classes_.empty()) fold(flow, own_copies);
  }
  // Sets the flow's links from its two ends. The returned route lasts until the next call.
  const Route& route(Flow& flow) {
    flow.epoch = epoch_;
    machine_.route(flow.from, flow.to, route_, flow.route_kind, epoch_);
    set_route(flow, route_);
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

  // The faults and reroutings that have happened, and the time of the next.
  [[nodiscard]] std::size_t changes_applied() const { return changes_applied_; }
  [[nodiscard]] Time next_change() const;
  // Brings all those still to come forward, for a run that has skipped that much time.
  void bring_changes_forward(Time skipped);

 private:
  struct ScheduledChange final : Event {
    ScheduledChange(std::function<void()> what, Time when) : apply(std::move(what)), time(when) {}
    void fire() override { apply(); }
    [[nodiscard]] bool is_pending() const { return next != nullptr; }
    std::function<void()> apply;
    Time time;
  };
  struct Background final : Flow {
    void fire() override {}
  };

  void schedule(std::function<void()> change, Time time);
  void fold(Flow& flow, int own_copies) const;
  void count(const Flow& flow, Bytes bytes, double sign);
  void stall_if(const std::function<bool(const Flow&)>& should_stall);
  void start_background();
  void start_with_faults(Flow& flow, Bytes bytes);
  [[nodiscard]] bool crosses_dead_link(const Flow& flow) const;
  void apply(const CableFault& fault);
  void begin_epoch();

  const Machine& machine_;
  EventQueue& queue_;
  FlowSolver& solver_;
  SetBandwidth set_bandwidth_;
  Route route_;
  std::vector<double>* link_bytes_ = nullptr;
  std::span<const LinkClass> classes_;
  std::size_t changes_applied_ = 0;
  std::uint32_t epoch_ = 0;
  std::set<LinkId> dead_links_;
  std::vector<FlowSolver::RemainingFlow> stalled_;
  std::deque<ScheduledChange> changes_;
  std::deque<Background> background_;
};

}  // namespace collsim::sim
