#pragma once

#include <map>
#include <unordered_map>

#include "sim/point/pair_table.hpp"
#include "sim/run/simulation.hpp"

namespace collsim::sim {

// Where all rails of a machine are alike and do the same, the first rank of each node can stand for
// the rest. That the machine's are alike is not assumed: each route that the first rail takes must
// have a copy on every other, made of links that no two rails share.
class RailSymmetry {
 public:
  struct Broken : std::exception {};

  // All that can be told before the run.
  static bool suits(const Point& point);

  explicit RailSymmetry(const Machine& machine) : machine_(machine) {}

  // Both throw Broken if another rail would fare differently.
  void require_images(Endpoint from, Endpoint to, RouteKind route_kind);
  // Of the route of a node's NVLS operation.
  void keep_first_rail(NodeId node, Route& route);

 private:
  template <class Trace>
  void require_images(const Trace& trace);
  void require_image(const Route& first, const Route& image, std::uint16_t slot);

  using Copy = std::pair<LinkId, std::uint16_t>;  // of that link of the first rail, for that slot

  const Machine& machine_;
  PairSet routes_;
  std::unordered_map<LinkId, Copy> originals_;
  std::map<Copy, LinkId> images_;
};

}  // namespace collsim::sim
