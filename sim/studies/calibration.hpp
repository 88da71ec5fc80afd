// Fits a few of a system's parameters to measurements.
#pragma once

#include "sim/studies/evidence.hpp"
#include "sim/studies/uncertainty.hpp"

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
  Spread before;
  Spread after;
  std::vector<LoggedJob> disturbed;
  Uncertainty uncertainty;
};

// `budget` limits the points that are simulated at every step, in messages. The other points are
// simulated a few times. The logs must outlive the result.
Calibration calibrate(const LogSet& set, double budget, const Diagnostics& diagnostics);

}  // namespace collsim::studies
