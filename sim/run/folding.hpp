// Finds the symmetry of a job on its machine.
#pragma once

#include <optional>

#include "algorithms/core/runtime.hpp"
#include "sim/engine/flows.hpp"
#include "sim/point/point.hpp"

namespace collsim::sim {

class RankMap;
struct WorkloadOutline;

// What a folded run needs, beyond its point.
struct Folding {
  Symmetry symmetry;
  std::vector<LinkClass> link_classes;  // empty if only channels are folded
  detail::Traffic traffic;              // of one call or the whole workload, on all ranks
  bool is_near = false;                 // the ranks of a class differ very slightly
  TurnClasses turn_classes{};           // only on a lossless fabric

  // Gives each link the count of its class's representative.
  void unfold(std::vector<double>& by_link) const {
    for (std::size_t link = 0; link < link_classes.size(); ++link)
      by_link[link] = by_link[number(link_classes[link].representative)];
  }
};

// Returns the largest symmetry that it can verify, for every rank's program and every route.
std::optional<Folding> find_folding(const Point& point);
std::optional<Folding> find_folding(const Point& point, const WorkloadOutline& outline);

}  // namespace collsim::sim
