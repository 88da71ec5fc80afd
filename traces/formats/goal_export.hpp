#pragma once

#include "traces/replay/graph.hpp"

namespace collsim::replay {

// Of a graph that has only sends, receives and computations, all on one stream.
std::string write_goal(const Graph& graph);

}  // namespace collsim::replay
