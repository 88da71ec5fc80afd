// The jobs that an algorithm is checked on.
#pragma once

#include "algorithms/core/variant.hpp"

namespace collsim::checking {

// Sizes, roots, base jobs and layouts in every combination; or, above a few ranks, each size once
// while the other choices rotate.
enum class Depth : std::uint8_t { every_combination, in_turn };

struct Trial {
  Job job;  // its shape comes from the layout being tried
  std::vector<Layout> layouts;
  bool stops_at_first = false;  // run only the first layout that the algorithm accepts
};

// The trial's job on one of its layouts.
Job job_on(const Trial& trial, const Layout& layout);

std::vector<Trial> trials_for(const Variant& variant, int ranks, Depth depth);

}  // namespace collsim::checking
