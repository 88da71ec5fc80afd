#pragma once

#include <functional>
#include <vector>

#include "models/machine/machine.hpp"
#include "sim/engine/event_queue.hpp"

namespace collsim::sim {

class Flow;

// A flow's place in the list of one link's flows.
struct LinkUse {
  LinkId link{};
  float share = 1;
  Flow* flow = nullptr;
  LinkUse* next = nullptr;
  LinkUse** pointed_from = nullptr;
};

// A time between whole picoseconds: so many of them before `tick`.
struct ExactTime {
  // Times this close are one, so that floating-point noise decides nothing.
  static constexpr double slack = 0.007;

  Time tick{};
  double early = 0;

  // `tick` is the first one that is not before the result.
  [[nodiscard]] ExactTime after(double seconds) const {
    if (!(seconds < to_seconds(time_horizon))) throw_past_horizon();
    const double picoseconds = seconds * 1e12 - early;
    const auto whole = static_cast<std::int64_t>(std::max(0.0, picoseconds - slack + 1));
    return {tick + Time{whole}, static_cast<double>(whole) - picoseconds};
  }
  [[nodiscard]] double seconds_since(ExactTime start) const {
    return (static_cast<double>((tick - start.tick).count()) + start.early - early) * 1e-12;
  }
};

// Bytes on their way over a route. It fires at the first tick by which the last has arrived.
class Flow : public Event {
 public:
  Endpoint from;
  Endpoint to;
  std::vector<LinkUse> links;
  Bandwidth limit;
  std::uint64_t serial = 0;
  std::uint32_t epoch = 0;  // of its route
  RouteKind route_kind = RouteKind::plain;

  void follow(const Route& route) {
    links.resize(route.hops.size());
    for (std::size_t at = 0; at < route.hops.size(); ++at) {
      links[at].link = route.hops[at].link;
      links[at].share = route.hops[at].share;
    }
  }

  // A flow that is sure to start as this one ends, on the same links and with the same limit. It
  // may be handed the rate, which spares two solves.
  struct Successor {
    Flow* flow = nullptr;
    Bytes bytes = 0;
  };
  [[nodiscard]] virtual Successor successor() const { return {}; }

  // What `fire` will touch, and then what that leads to.
  virtual void prefetch_parties() const {}
  virtual void prefetch_waiters() const {}

  // MaxMinSolver's own. Rates are in bytes per second.
  static constexpr LinkId no_bottleneck{UINT32_MAX};
  LinkId bottleneck_link = no_bottleneck;  // the link that keeps it below its ceiling
  bool is_queued = false;
  bool has_inherited = false;
  std::uint32_t place = 0;  // among those under way
  double rate = 0;
  double ceiling = 0;  // its rate on idle links
  double bytes = 0;
  ExactTime end;  // at the present rate
};

// Divides links among flows.
//
// Contention can magnify a picosecond, or the order of a tie, into percents. So that two solvers
// can be compared, each frees a link at the exact end of its flow, while the rest of the simulation
// learns of ends only at ticks, and in the order that the flows started.
class FlowSolver {
 public:
  virtual ~FlowSolver() = default;

  static constexpr Bytes endless = UINT64_MAX;
  struct RemainingFlow {
    Flow* flow;
    Bytes bytes;
  };

  // The flow has a link or a limit, and at least one byte.
  void start(Flow& flow, Bytes bytes) {
    flow.serial = flows_started_++;
    add(flow, bytes);
  }
  [[nodiscard]] std::uint64_t rates_found() const { return rates_found_; }
  [[nodiscard]] Time next_end() { return ends_.next_time(); }
  // Every instant begins with the first of these, and closes with the second.
  void fire_ended(Time now);
  virtual void settle() = 0;
  // Stops those flows, and returns what is left of them, in the order that they started.
  virtual std::vector<RemainingFlow> withdraw_if(
      const std::function<bool(const Flow&)>& is_wanted) = 0;

 protected:
  virtual void add(Flow& flow, Bytes bytes) = 0;
  // Moves the flows that have ended from `ends_` to `ended`.
  virtual void collect(std::vector<Flow*>& ended);

  static constexpr std::size_t lookahead = 4;
  static constexpr std::size_t typical_flow_bytes = 384;

  EventQueue ends_;  // holds only flows
  std::uint64_t rates_found_ = 0;

 private:
  std::vector<Flow*> ended_;
  std::uint64_t flows_started_ = 0;
};

}  // namespace collsim::sim
