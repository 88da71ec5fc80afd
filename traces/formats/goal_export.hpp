#pragma once

#include "traces/replay/graph.hpp"

namespace collsim::replay {

// The graph must have only sends, receives and computations, all on one stream.
std::string write_goal(const Graph& graph);

}  // namespace collsim::replay
