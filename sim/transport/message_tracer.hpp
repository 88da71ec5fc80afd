#pragma once

#include "sim/transport/message.hpp"
#include "sim/transport/run_trace.hpp"

namespace collsim::sim {

// Fills a RunTrace as the simulation runs.
class MessageTracer {
 public:
  MessageTracer(const Machine& machine, const EventQueue& queue)
      : action_tracer_([&queue] { return queue.now(); }) {
    trace_.link_bytes.resize(machine.links());
  }

  drivers::ActionTracer& action_tracer() { return action_tracer_; }
  RunTrace& trace() { return trace_; }
  MessageRecord& record_of(const Message& message) {
    return trace_.messages[in_flight_.at(&message)];
  }

  void record_send(const Message& message, const Route& route);
  void record_stage(const Message& message, Time time);
  void record_receive(const Message& message);
  RunTrace finish();

 private:
  drivers::ActionTracer action_tracer_;
  RunTrace trace_;
  std::unordered_map<const Message*, std::size_t> in_flight_;
};

}  // namespace collsim::sim
