// Finds the symmetry of a job on its machine.
#pragma once

#include <optional>

#include "algorithms/core/runtime.hpp"
#include "sim/engine/flows.hpp"
#include "sim/point/point.hpp"

namespace collsim::sim {

// What a folded run needs, beyond its point.
struct Folding {
  Symmetry symmetry;
  std::vector<LinkClass> link_classes;
  detail::Traffic traffic;  // of one call, on all ranks
  bool is_near = false;     // the ranks of a class differ very slightly
};

// Returns the largest symmetry that it can verify, for every rank's program and every route.
std::optional<Folding> find_folding(const Point& point);

}  // namespace collsim::sim
