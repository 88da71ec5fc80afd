// Predictions beside measurements.
#pragma once

#include "sim/plan/range.hpp"
#include "sim/studies/log_set.hpp"

namespace collsim::studies {

// Repeated runs on a healthy cluster differ by far less than this factor.
constexpr double clearly_slower = 1.5;

struct Compared {
  Sample sample;
  double predicted = 0;  // seconds
  sim::ShortcutsTaken shortcuts{};
  std::optional<plan::Range> range{};

  [[nodiscard]] double error() const { return predicted / sample.row->seconds - 1; }
  [[nodiscard]] double slowdown() const { return sample.row->seconds / predicted; }
};

std::vector<double> predictions_in(std::span<const Compared> rows);

// `values` must not be empty.
double quantile(std::vector<double> values, double part);

// A summary of the errors' magnitudes.
struct Spread {
  std::size_t points = 0;
  double median = 0;
  double ninetieth = 0;
};
Spread spread_of(std::span<const Compared> rows, Bytes least = 0, Bytes most = largest_size);

// For each row, why it looks like an outlier beside the other measurements, or "".
std::vector<std::string> symptoms_of(std::span<const Compared> rows);

// Small, middle and large messages, and then all of them.
std::array<std::pair<std::string_view, Spread>, 4> spreads_by_size(std::span<const Compared> rows);

struct Comparison {
  std::unique_ptr<const LogPoints> points;
  std::vector<Compared> rows{};         // one for each sample
  std::vector<std::string> symptoms{};  // by row

  [[nodiscard]] const sim::Point& point_of(std::size_t row) const {
    return points->points()[points->point_of(row)];
  }
};

// The logs must outlive the result.
Comparison compare(const LogSet& set, const Diagnostics& diagnostics);
void add_ranges(const LogSet& set, Comparison& comparison);
// Throws a RunError if a log is incomplete, or the median error of a range of sizes is too high.
void require_accuracy(const LogSet& set, const Comparison& comparison, double max_percent);

}  // namespace collsim::studies
