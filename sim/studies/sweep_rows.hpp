// Runs a study's points, and turns their results into a table with one row per result.
#pragma once

#include <nlohmann/json.hpp>

#include "sim/studies/sweep_points.hpp"
#include "sim/studies/sweep_store.hpp"

namespace collsim::studies {

// Simulates the point in this process. Returns a row for each algorithm or job.
nlohmann::json run_point(const SweepPoint& point);

struct PointResult {
  const SweepPoint* point = nullptr;
  nlohmann::json rows;  // if the point failed, a single row that holds only "error"
};
// The Pareto front is marked only if the study `is_whole`.
std::vector<plan::Record> result_rows(const Study& study, const std::vector<PointResult>& results,
                                      bool is_whole);

// Such as "system=hdr-cpu operation=bcast size=8".
std::string coordinates_in_words(const SweepPoint& point);
// Every row as it was stored, with the build that stored it.
std::vector<plan::Record> stored_rows(const std::vector<StoredPoint>& points);

}  // namespace collsim::studies
