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

  // Adds what each flow but the background's carries, on the route that it starts on.
  void count_into(std::vector<double>& link_bytes) { link_bytes_ = &link_bytes; }
  // Routes stay the same while this does.
  [[nodiscard]] std::uint32_t epoch() const { return epoch_; }
  // Gives a flow the links between its ends. The route lasts until the next call.
  const Route& route(Flow& flow) {
    flow.epoch = epoch_;
    machine_.route(flow.from, flow.to, route_, flow.route_kind, epoch_);
    flow.follow(route_);
    return route_;
  }
  // False if nothing would hold the flow back, so that it has ended already.
  bool start(Flow& flow, Bytes bytes) {
    if (bytes == 0 || (flow.links.empty() && flow.limit.unlimited())) return false;
    if (link_bytes_ != nullptr) [[unlikely]]
      count(flow, bytes);
    if (flow.epoch != epoch_ || !dead_links_.empty()) {
      start_among_faults(flow, bytes);
    } else {
      solver_.start(flow, bytes);
    }
    return true;
  }

 private:
  struct Change final : Event {
    explicit Change(std::function<void()> what) : apply(std::move(what)) {}
    void fire() override { apply(); }
    std::function<void()> apply;
  };
  struct Background final : Flow {
    void fire() override {}
  };

  void count(const Flow& flow, Bytes bytes);
  void start_background();
  void start_among_faults(Flow& flow, Bytes bytes);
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
  std::deque<Change> changes_;
  std::deque<Background> background_;
};

}  // namespace collsim::sim
