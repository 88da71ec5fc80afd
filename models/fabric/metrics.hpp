// What `collsim topo` says of a fabric as a whole.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/fabric/fabric.hpp"

namespace collsim {

// Measured over the nodes available to jobs. A metric is unset where it is undefined.
struct FabricMetrics {
  int components = 1;                      // parts that no cable joins
  std::optional<int> diameter;             // cables on the longest shortest path
  std::optional<Bandwidth> bisection;      // one way, between two halves of the nodes
  std::optional<double> oversubscription;  // at the worst leaf, or across the bisection
};

FabricMetrics fabric_metrics(const Fabric& fabric, const LinkFaults& link_faults);

// A cable that is slower than most similar cables on its switches.
struct DegradedCable {
  std::size_t cable;
  Bandwidth expected;
};
std::vector<DegradedCable> degraded_cables(const FabricGraph& graph);

// For Graphviz, with failed and slow cables in red.
std::string to_dot(const FabricGraph& graph, const LinkFaults& link_faults);

}  // namespace collsim
