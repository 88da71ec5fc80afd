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
    std::vector<Sample> evidence;  // that it moves, the most moved first
    bool is_at_bound = false;
  };
  struct Undetermined {
    std::string_view key;
    std::string_view stand_in;  // the fitted key that has its effect; empty if it has none
  };

  std::vector<Value> values;
  std::vector<Undetermined> undetermined;
  Names kept;  // determined, but a change gains too little
  // Of the points that it was fitted on.
  Spread before;
  Spread after;
};

struct CalibrationRequest {
  const Cluster& base;
  const Registry& registry;
  std::span<const Sample> samples;
  double messages;  // to simulate in each trial, which decides the points that it is fitted on
  int jobs;
  std::function<void(double part)> on_progress;
};

Calibration calibrate(const CalibrationRequest& request);

}  // namespace collsim::studies
