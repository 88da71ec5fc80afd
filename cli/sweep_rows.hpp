// From a study's points to its tidy rows.
#pragma once

#include <nlohmann/json.hpp>

#include "cli/sweep_points.hpp"
#include "cli/sweep_store.hpp"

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

// Such as "system=hdr-cpu operation=bcast size=8".
std::string coordinates_in_words(const SweepPoint& point);
// Every row as it was stored, with the build that stored it.
std::vector<Record> stored_rows(const std::vector<StoredPoint>& points);

}  // namespace collsim::cli
