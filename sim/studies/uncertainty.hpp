// What a fit leaves open, as the keys under `range` record it.
#pragma once

#include "sim/studies/other_fits.hpp"

namespace collsim::studies {

struct Uncertainty {
  struct Scatter {
    std::string_view key;
    plan::Range ratios;
    std::size_t points = 0;
  };

  std::vector<OtherFit> fits{};  // those that differ most from the best fit on large jobs
  std::vector<Scatter> scatters;
  int measured_nodes = 1;
  std::string next_benchmark{};  // the one that would narrow the range most, and why
};

Uncertainty uncertainty_of(const Search& search, const std::vector<OtherFit>& fits);

}  // namespace collsim::studies
