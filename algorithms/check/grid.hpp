// The jobs that an algorithm is checked on.
#pragma once

#include "algorithms/core/variant.hpp"

namespace collsim::checking {

// Sizes, roots, flavours and node shapes in every combination; or, above a few ranks, each size
// with the others changing in turn.
enum class Depth : std::uint8_t { every_combination, in_turn };

struct Trial {
  Job job;  // whose shape is that of the layout being tried
  std::vector<Layout> layouts;
  bool stops_at_first = false;  // that the algorithm accepts
};

std::vector<Trial> trials_for(const Variant& variant, int ranks, Depth depth);

}  // namespace collsim::checking
