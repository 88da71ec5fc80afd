#pragma once

#include <map>
#include <unordered_map>

#include "sim/nic/pair_table.hpp"
#include "sim/point/point.hpp"

namespace collsim::sim {

// If all rails are identical and run the same schedule, only the first rank of each node needs to
// be simulated. The symmetry is checked during the run: every route of the first rail must have a
// twin on each other rail, and no two rails may share a link.
class RailSymmetry {
 public:
  struct Violated : std::exception {};

  // The part of the check that can be made before the run.
  static bool may_hold(const Point& point);

  explicit RailSymmetry(const Machine& machine) : machine_(machine) {}

  // Both throw Violated if the route has no twin on some rail.
  void check_route(Endpoint from, Endpoint to, RouteKind route_kind);
  // Drops the other rails' links from the route of one node's NVLS operation.
  void restrict_to_first_rail(NodeId node, Route& route);

 private:
  template <class RouteOnRail>
  void check_all_rails(const RouteOnRail& route_on_rail);
  void check_rail(const Route& first, const Route& on_rail, std::uint16_t slot);

  using RailLink = std::pair<LinkId, std::uint16_t>;  // a first-rail link, and a rank's slot

  const Machine& machine_;
  PairSet routes_;
  std::unordered_map<LinkId, RailLink> rail_links_;
  std::map<RailLink, LinkId> links_;
};

}  // namespace collsim::sim
