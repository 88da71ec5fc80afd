#pragma once

#include "traces/replay/graph.hpp"

namespace collsim::replay {

// Builds a rank's graph from operations in program order.
class Program {
 public:
  // What the next operation has to wait for. A program with branches keeps one for each.
  using Position = std::vector<StepEvent>;

  // A blocking operation: the next one waits for its end.
  Step then(const TraceOp& op) { return add(op, StepEvent::end_of); }
  // A non-blocking operation: the next one waits only for its start, until `wait` is called.
  Step start(const TraceOp& op) { return add(op, StepEvent::start_of); }
  void wait(Step step) {
    if (position_.size() == 1 && position_.front() == StepEvent::start_of(step)) position_.clear();
    position_.push_back(StepEvent::end_of(step));
  }
  void wait_all(std::vector<Step>& steps) {
    for (const Step step : std::exchange(steps, {})) wait(step);
  }
  // Adds a dependency in addition to program order.
  void order(Step earlier, Step later) { order_.push_back({later, StepEvent::end_of(earlier)}); }

  // The operation for the next collective call in the collective's group.
  TraceOp call(Graph& graph, const Collective& collective, std::uint32_t line = 0) {
    return {.amount = graph.number_of(collective),
            .tag = calls_[collective.group]++,
            .line = line,
            .kind = TraceOp::collective};
  }

  Position& position() { return position_; }
  TraceOp& step(Step number) { return steps_[number]; }

  std::shared_ptr<const RankGraph> finish(int rank, Origin origin) && {
    return std::make_shared<RankGraph>(rank, std::move(origin), std::move(steps_),
                                       std::move(order_));
  }

 private:
  Step add(const TraceOp& op, StepEvent (*event)(Step)) {
    const auto step = static_cast<Step>(steps_.size());
    steps_.push_back(op);
    for (const StepEvent earlier : position_) order_.push_back({step, earlier});
    position_.assign(1, event(step));
    return step;
  }

  std::vector<TraceOp> steps_;
  std::vector<RankGraph::Dependency> order_;
  Position position_;
  std::map<std::uint32_t, std::uint64_t> calls_;  // by group
};

}  // namespace collsim::replay
