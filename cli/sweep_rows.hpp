// From a study's points to its tidy rows.
#pragma once

#include <nlohmann/json.hpp>

#include "cli/sweep_points.hpp"

namespace collsim::cli {

// A row for each algorithm or job of the point. It is for a process that ends afterwards.
nlohmann::json run_point(const SweepPoint& point);

struct PointResult {
  const SweepPoint* point = nullptr;
  nlohmann::json rows;  // one that holds only an "error", if it failed
};
// The Pareto front is marked only if the study `is_whole`.
std::vector<Record> tidy_rows(const studies::Study& study, const std::vector<PointResult>& results,
                              bool is_whole);

}  // namespace collsim::cli
