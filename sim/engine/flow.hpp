#pragma once

#include <vector>

#include "models/machine/machine.hpp"
#include "sim/engine/event_queue.hpp"
#include "sim/engine/turn.hpp"

namespace collsim::sim {

class Flow;

// One hop of a flow. It is also a node in the list of that link's flows.
struct LinkUse {
  LinkId link{};
  float share = 1;
  Flow* flow = nullptr;
  LinkUse* next = nullptr;
  LinkUse** pointed_from = nullptr;
};

// A time finer than the clock's 1 ps: a fraction `early` of a picosecond before `tick`.
struct ExactTime {
  // Times this close count as equal, so that floating-point noise decides nothing.
  static constexpr double slack = 0.007;

  Time tick{};
  double early = 0;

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

// Bytes moving over a route. The flow fires at the first tick by which its last byte has arrived.
class Flow : public Event {
 public:
  Endpoint from;
  Endpoint to;
  std::vector<LinkUse> links;  // in the order of the route's hops
  std::vector<Turn> turns;     // only on a lossless fabric
  Bandwidth limit;
  std::uint64_t serial = 0;  // flows are numbered as they start
  std::uint32_t epoch = 0;   // the routing that `links` came from
  float weight = 1;          // the flows that it represents in a count of bytes
  RouteSpec route_spec;
  bool has_detoured = false;  // it has left its minimal paths, and may be moved again
  std::uint8_t copies = 1;    // the flows that it represents on its links

  void set_route(const Route& route) {
    links.resize(route.hops.size());
    for (std::size_t at = 0; at < route.hops.size(); ++at) {
      links[at].link = route.hops[at].link;
      links[at].share = route.hops[at].share * static_cast<float>(copies);
    }
  }
  // Makes a single flow represent `count` equal ones.
  void multiply(int count) {
    copies = static_cast<std::uint8_t>(count);
    for (LinkUse& use : links) use.share *= static_cast<float>(count);
    for (Turn& turn : turns) turn.share *= static_cast<float>(count);
  }

  // A flow that is sure to start as this one ends, on the same links and with the same limit. The
  // solver passes the rate on to a successor, which saves two solves.
  struct Successor {
    Flow* flow = nullptr;
    Bytes bytes = 0;
  };
  [[nodiscard]] virtual Successor successor() const { return {}; }

  // Cache hints, called ahead of `fire`. They prefetch the actions that the flow will complete, and
  // then the fibers (a rank's main coroutine or a forked branch) that wait for those actions.
  virtual void prefetch_actions() const {}
  virtual void prefetch_fibers() const {}

  // The rest belongs to IncrementalSolver and its subclasses. Rates are in bytes per second.
  static constexpr LinkId no_bottleneck{UINT32_MAX};
  LinkId bottleneck_link = no_bottleneck;  // the link that keeps the rate below the ceiling
  bool is_queued = false;                  // it waits for the solver to give it a new rate
  bool has_inherited_rate = false;         // it is a successor, and already on its links
  std::uint32_t index = 0;                 // in the solver's list of all flows
  std::uint32_t source = 0;                // in BackPressure
  std::uint32_t members = 0;               // of a FlowBundle; 0 for any other flow
  double rate = 0;
  double ceiling = 0;  // the rate on idle links
  double bytes = 0;
  ExactTime end;  // at the present rate
};

}  // namespace collsim::sim
