#include "sim/run/simulator.hpp"

#include "models/base/errors.hpp"
#include "models/fabric/params.hpp"
#include "sim/engine/lossless_solver.hpp"
#include "sim/engine/max_min_solver.hpp"

namespace collsim::sim {
namespace {

// The CPU time to simulate one instant, or to compute one rate, relative to that of one message. It
// was measured by profiling.
constexpr double work_of_instant_or_rate = 0.4;

std::unique_ptr<FlowSolver> make_flow_solver(const Point& point, Platform* platform,
                                             const TurnFinder* turn_finder) {
  if (point.solver == Solver::simgrid) {
    if (turn_finder != nullptr)
      throw InputError("{} is lossless, but SimGrid's solver has no back-pressure.",
                       point.machine->cluster().system().cite(param::congestion.key));
    if (platform == nullptr)
      throw InputError(
          "SimGrid's solver needs a worker process, as its engine runs only once in each.");
    return platform->make_solver();
  }
  using enum IncrementalSolver::Batching;
  const IncrementalSolver::Batching by_default = point.shortcuts.batching ? when_costly : never;
  const IncrementalSolver::Batching batching =
      point.solver == Solver::batched ? always : by_default;
  std::unique_ptr<IncrementalSolver> solver;
  if (turn_finder != nullptr) {
    solver = std::make_unique<LosslessSolver>(*point.machine, *turn_finder, batching);
  } else {
    solver = std::make_unique<MaxMinSolver>(*point.machine, batching);
  }
  if (platform != nullptr)
    platform->on_bandwidth_change(std::bind_front(&IncrementalSolver::set_capacity, solver.get()));
  return solver;
}

}  // namespace

Simulator::Simulator(const Point& point, Platform* platform)
    : rank_map_(point),
      platform_(platform),
      turn_finder_(make_turn_finder(*point.machine)),
      solver_(make_flow_solver(point, platform_, turn_finder_.get())),
      flows_(*point.machine, queue_, *solver_, std::bind_front(&Simulator::set_bandwidth, this),
             turn_finder_.get()) {}

void Simulator::count_victims_into(Victims& victims) {
  if (turn_finder_) dynamic_cast<LosslessSolver&>(*solver_).count_into(victims);
}

void Simulator::run(const std::function<void()>& after_each_instant) {
  const auto step = [&](Time now) {
    run_instant(now);
    after_each_instant();
  };
  if (platform_ != nullptr) {
    platform_->run(std::bind_front(&Simulator::next_instant, this), step);
  } else {
    for (Time now{}; now != EventQueue::never; now = next_instant()) step(now);
  }
}

double Simulator::work() {
  return static_cast<double>(transport_.runtime().messages_posted() +
                             transport_.offloads_posted()) +
         work_of_instant_or_rate * static_cast<double>(instants_ + solver_->rates_computed());
}

void Simulator::set_bandwidth(LinkId link, Bandwidth bandwidth) {
  if (platform_ != nullptr) {
    platform_->set_bandwidth(link, bandwidth);
  } else {
    dynamic_cast<IncrementalSolver&>(*solver_).set_capacity(link, bandwidth);
  }
}

Time Simulator::next_instant() { return std::min(queue_.next_time(), solver_->next_end()); }

void Simulator::run_instant(Time now) {
  ++instants_;
  queue_.advance_to(now);
  solver_->fire_ended(now);
  do {
    while (Event* event = queue_.take_due()) event->fire();
    transport_.runtime().run();
  } while (queue_.next_time() == now);
  flows_.end_instant();
  solver_->update_rates();
}

}  // namespace collsim::sim
