// Predictions beside measurements.
#pragma once

#include "sim/studies/log_points.hpp"

namespace collsim::studies {

struct Compared {
  Sample sample;
  double predicted = 0;  // seconds

  [[nodiscard]] double error() const { return predicted / sample.row->seconds - 1; }
};

// Of the errors' magnitudes.
struct Spread {
  std::size_t points = 0;
  double median = 0;
  double ninetieth = 0;
};
Spread spread_of(std::span<const Compared> rows, Bytes least = 0, Bytes most = largest_size);

// For each row, why the other measurements suggest a sick cluster, or "".
std::vector<std::string> symptoms_of(std::span<const Compared> rows);

}  // namespace collsim::studies
