#pragma once

#include "sim/transport/run_trace.hpp"

namespace collsim::sim {

// Fills a journal as the network plays. A message is known by its address while it lasts.
class MessageTracer {
 public:
  MessageTracer(const Machine& machine, const EventQueue& queue)
      : action_tracer_([&queue] { return queue.now(); }) {
    trace_.link_bytes.resize(machine.links());
  }

  drivers::ActionTracer& action_tracer() { return action_tracer_; }
  RunTrace& trace() { return trace_; }

  void open(const Flow& message, const detail::Action& action, const Route& route) {
    open_[&message] = trace_.messages.size();
    trace_.messages.push_back({.sender = action_tracer_.number_of(action),
                               .narrowest = route.narrowest(),
                               .from = message.from,
                               .to = message.to,
                               .hops = route.hops});
  }
  MessageRecord& trip(const Flow& message) { return trace_.messages[open_.at(&message)]; }

  RunTrace finish() {
    trace_.actions = action_tracer_.take();
    return std::move(trace_);
  }

 private:
  drivers::ActionTracer action_tracer_;
  RunTrace trace_;
  std::unordered_map<const Flow*, std::size_t> open_;
};

}  // namespace collsim::sim
