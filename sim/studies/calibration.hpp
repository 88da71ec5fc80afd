// Fits a few of a system's parameters to measurements.
#pragma once

#include "sim/studies/comparison.hpp"

namespace collsim::studies {

constexpr std::size_t max_fitted_values = 20;

struct Calibration {
  struct Value {
    std::string_view key;
    std::string text;
    std::string base;
    std::vector<Sample> evidence;  // the samples that the value affects, the most affected first
    bool is_at_bound = false;
  };
  struct Undetermined {
    std::string_view key;
    std::string_view
        stand_in;  // the fitted key with the same effect; empty if this key has no effect
  };

  std::vector<Value> values;
  std::vector<Undetermined> undetermined;
  Names kept;  // keys that the logs determine, but whose change would gain too little
  // The errors of the points that were fitted on.
  Spread before;
  Spread after;
};

// Fits on the cheapest points that together cost `budget` messages to simulate. The logs must
// outlive the result.
Calibration calibrate(const LogSet& set, double budget, const Diagnostics& diagnostics);

}  // namespace collsim::studies
