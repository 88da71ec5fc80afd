// Maximum flow. This header hides Boost.Graph, which is slow to compile.
#pragma once

#include <cstdint>
#include <vector>

namespace collsim {

struct Arc {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  double capacity = 0;
  double flow = 0;
};

// Sets the flow of each arc, and returns the total. The sink is the highest vertex.
double push_max_flow(std::vector<Arc>& arcs, std::uint32_t source, std::uint32_t sink);

}  // namespace collsim
