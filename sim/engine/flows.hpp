#pragma once

#include <deque>
#include <functional>
#include <set>
#include <span>

#include "sim/engine/detours.hpp"
#include "sim/engine/flow_solver.hpp"
#include "sim/engine/turn_finder.hpp"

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

  // Schedules the machine's faults, and starts its background traffic. A lossless fabric needs
  // the finder.
  Flows(const Machine& machine, EventQueue& queue, FlowSolver& solver, SetBandwidth set_bandwidth,
        TurnFinder* turn_finder = nullptr);

  // From now on, adds each flow's bytes to the links that carry them, except background traffic.
  void count_into(std::vector<double>& link_bytes) { link_bytes_ = &link_bytes; }
  // The number of times that the fabric has been rerouted after a failure. Within one epoch, routes
  // stay the same.
  [[nodiscard]] std::uint32_t epoch() const { return epoch_; }
  // The classes must outlive this object. Those of links are by link.
  void fold_links(std::span<const LinkClass> classes, const TurnClasses& turn_classes) {
    classes_ = classes;
    turn_classes_ = &turn_classes;
  }
  void set_route(Flow& flow, const Route& route) const {
    flow.set_route(route);
    if (!classes_.empty()) fold(flow, 1);
    if (turn_finder_ != nullptr) set_turns(flow, route);
  }
  // For the tree of an offload, which is its own copy under `own_copies` rotations.
  void set_tree(Flow& flow, const Route& route, int own_copies) const;
  // Sets the flow's links from its two ends. The returned route lasts until the next call.
  const Route& route(Flow& flow) {
    flow.epoch = epoch_;
    machine_.route(flow.from, flow.to, route_, flow.route_spec, epoch_);
    set_route(flow, route_);
    return route_;
  }
  // False if the flow takes no time, and so will not fire.
  bool start(Flow& flow, Bytes bytes) {
    if (bytes == 0 || (flow.links.empty() && flow.limit.unlimited())) return false;
    if (flow.epoch != epoch_ || !dead_links_.empty() || flow.route_spec.may_detour) {
      start_on_present_routes(flow, bytes);
    } else {
      if (link_bytes_ != nullptr) [[unlikely]]
        count(flow, bytes, +1);
      solver_.start(flow, bytes);
    }
    return true;
  }
  // Call this when a flow has fired.
  void end(Flow& flow) {
    if (detours_) detours_->remove(flow);
  }
  // Call this before the solver updates its rates. Flows that may detour start only now.
  void end_instant() {
    if (detours_ && detours_->has_waiting()) start_detours();
  }
  // True if the flow's links may depend on the load when it starts.
  [[nodiscard]] bool may_detour(const Flow& flow) const;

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
  void set_turns(Flow& flow, const Route& route) const;
  void start_on_present_routes(Flow& flow, Bytes bytes);
  void start_detours();
  void start_or_stall(Flow& flow, Bytes bytes);
  [[nodiscard]] bool crosses_dead_link(const Flow& flow) const;
  void apply(const CableFault& fault);
  void begin_epoch();

  const Machine& machine_;
  EventQueue& queue_;
  FlowSolver& solver_;
  SetBandwidth set_bandwidth_;
  TurnFinder* turn_finder_;
  Route route_;
  std::vector<double>* link_bytes_ = nullptr;
  std::span<const LinkClass> classes_;
  const TurnClasses* turn_classes_ = nullptr;
  std::optional<Detours> detours_;  // from the first flow that may detour
  std::size_t changes_applied_ = 0;
  std::uint32_t epoch_ = 0;
  std::set<LinkId> dead_links_;
  std::vector<FlowSolver::RemainingFlow> stalled_;
  std::deque<ScheduledChange> changes_;
  std::deque<Background> background_;
};

}  // namespace collsim::sim
