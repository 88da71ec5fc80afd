#include "sim/studies/sweep.hpp"

#include <set>
#include <unordered_map>

#include "sim/run/parallel_map.hpp"
#include "sim/studies/sweep_fingerprint.hpp"
#include "sim/studies/sweep_rows.hpp"

namespace collsim::studies {
namespace {

bool has_failed(const PointResult& result) {
  return !result.rows.empty() && result.rows.front().contains("error");
}

bool has_warning(const PointResult& result) {
  return !result.rows.empty() && result.rows.front().contains("warning");
}

bool is_skipped(const PointResult& result) {
  return !result.rows.empty() && result.rows.front().contains("skipped");
}

void note_skipped(const std::vector<PointResult>& results, const Shard& shard,
                  const Diagnostics& diagnostics) {
  const auto skipped = static_cast<std::size_t>(std::ranges::count_if(results, is_skipped));
  if (skipped == 0) return;
  const PointResult& first = *std::ranges::find_if(results, is_skipped);
  const std::string example =
      fmt::format("The first is {}:\n  {}", printable(coordinates_in_words(*first.point)),
                  first.rows.front().value("skipped", ""));
  if (skipped == results.size() && shard.count == 1)
    throw InputError("no layout of the study fits. {}", example);
  diagnostics.note(fmt::format("skipped {} not fit. {}",
                               counted(skipped, "layout that does", "layouts that do"), example));
}

void run_missing(const std::vector<PointResult*>& missing, const SweepPlan& planned,
                 const Diagnostics& diagnostics) {
  constexpr Bytes memory_per_point = Bytes{512} << 20;
  std::size_t failures = 0;
  const auto keep = [&](std::size_t index, const nlohmann::json& rows) {
    const SweepPoint& point = *missing[index]->point;
    planned.store.keep({point.fingerprint, build_id(), coordinates_in_words(point), rows});
  };
  // Each worker stores its own result, so that an interrupted sweep loses no finished work.
  const auto work = [&](std::size_t index, sim::ProgressCounter& progress) {
    nlohmann::json rows = run_point(*missing[index]->point);
    keep(index, rows);
    progress = 1;
    return rows;
  };
  const auto on_failure = [&](std::size_t index, const std::string& error) {
    if (++failures == 1) diagnostics.warn("a point fails, and the others go on: " + error);
    missing[index]->rows = {{{"error", join(lines_of(error), " ")}}};
    keep(index, missing[index]->rows);
  };
  sim::parallel_map<nlohmann::json>(
      {missing.size(), sim::resolve_workers(planned.request.workers, memory_per_point), work,
       [&](std::size_t index, nlohmann::json rows) { missing[index]->rows = std::move(rows); },
       [&](std::uint64_t done) {
         diagnostics.progress(static_cast<double>(done + failures) /
                              static_cast<double>(missing.size()));
       },
       on_failure});
}

// The shard's points, each with the rows that this build has stored for it, if any.
std::vector<PointResult> kept_results(const std::vector<SweepPoint>& points, const Shard& shard,
                                      const SweepStore& store, const Diagnostics& diagnostics) {
  std::unordered_map<std::uint64_t, PointResult> kept;
  std::set<std::uint64_t> of_other_builds;
  for (StoredPoint& stored : store.read()) {
    if (stored.build != build_id()) {
      of_other_builds.insert(stored.fingerprint);
    } else if (PointResult& result = kept[stored.fingerprint];
               result.rows.is_null() || has_failed(result)) {
      result.rows = std::move(stored.rows);
    }
  }
  std::vector<PointResult> results;
  for (std::size_t index = shard.index; index < points.size(); index += shard.count)
    results.push_back({&points[index], kept[points[index].fingerprint].rows});
  if (!of_other_builds.empty() &&
      std::ranges::any_of(results, [](const PointResult& each) { return each.rows.is_null(); }))
    diagnostics.note(
        fmt::format("{} from another build of collsim, whose model may differ, and so not "
                    "reused. --stored prints them.",
                    counted(of_other_builds.size(), "stored point is", "stored points are")));
  return results;
}

}  // namespace

SweepPlan::SweepPlan(SweepRequest wanted, const Diagnostics& diagnostics)
    : request(std::move(wanted)),
      study(read_study(request.study)),
      points(points_of(study, request.is_exact, diagnostics)),
      store(request.state, request.shard.name()) {}

SweepResults sweep(const SweepPlan& planned, const Diagnostics& diagnostics) {
  const SweepRequest& request = planned.request;
  if (!request.merges) planned.store.create();
  std::vector<PointResult> results =
      kept_results(planned.points, request.shard, planned.store, diagnostics);
  std::vector<PointResult*> missing;
  for (PointResult& result : results) {
    // A point may have failed only for want of memory, so it gets another try.
    if (result.rows.is_null() || (has_failed(result) && !request.merges))
      missing.push_back(&result);
  }
  diagnostics.note(fmt::format(
      "the study has {}{}; {} kept from before.", counted(planned.points.size(), "point"),
      request.shard.count == 1 ? "" : fmt::format(", and this shard {} of them", results.size()),
      results.size() - missing.size()));
  if (request.merges && !missing.empty())
    throw RunError("{} not kept. Without --merge, they are run here.",
                   counted(missing.size(), "point is", "points are"));
  run_missing(missing, planned, diagnostics);
  note_skipped(results, request.shard, diagnostics);

  if (const auto warned = std::ranges::count_if(results, has_warning); warned > 0)
    diagnostics.note(fmt::format("see the column `warning` for {}.",
                                 counted(static_cast<std::size_t>(warned), "point")));
  return {result_rows(planned.study, results, request.shard.count == 1), results.size(),
          static_cast<std::size_t>(std::ranges::count_if(results, has_failed))};
}

std::vector<plan::Record> stored_results(const std::filesystem::path& state) {
  const std::vector<StoredPoint> stored = SweepStore(state, Shard().name()).read();
  if (stored.empty()) throw InputError("{} holds no point.", in_quotes(state.string()));
  return stored_rows(stored);
}

}  // namespace collsim::studies
