#pragma once

#include <map>

#include "models/fabric/route.hpp"

namespace collsim::sim {

// A victim is a flow that back-pressure slows, from a full link that the flow does not cross.
struct VictimFlows {
  double seconds = 0;  // summed over the flows
  double bytes = 0;    // that they sent in that time
};
// By the link at the root, and then by the sending and the receiving node.
using Victims = std::map<LinkId, std::map<std::pair<NodeId, NodeId>, VictimFlows>>;

}  // namespace collsim::sim
