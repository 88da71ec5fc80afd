#include "sim/studies/sweep_rows.hpp"

#include "sim/plan/plan.hpp"
#include "sim/plan/replay.hpp"
#include "traces/workloads/training_spec.hpp"

namespace collsim::studies {
namespace {

using nlohmann::json;
using plan::Field;
using plan::Record;
using plan::Value;

json row_with(const BillOfMaterials& parts, std::size_t ranks, double seconds,
              const detail::Traffic& traffic) {
  return {{"nodes", parts.job_nodes},
          {"ranks", ranks},
          {"time_us", seconds * 1e6},
          {"messages", traffic.messages},
          {"payload_bytes", traffic.payload_bytes},
          {"switches", parts.switches},
          {"cables", parts.cables},
          {"adapters", parts.adapters},
          {"technology", parts.technology}};
}

json run_operation(const plan::CollectiveRequest& request, const Diagnostics& diagnostics) {
  plan::Plan planned = plan::make_plan(request, diagnostics);
  json rows = json::array();
  const auto add_row = [&](std::size_t index, const sim::Prediction& prediction) {
    const sim::Point& point = planned.points[index];
    json& row = rows.emplace_back(
        row_with(point.machine->bill_of_materials(), static_cast<std::size_t>(point.job.ranks()),
                 prediction.seconds, {prediction.messages, prediction.payload_bytes}));
    row["algorithm"] = point.variant.name();
    row["bytes"] = point.job.bytes();
    if (prediction.seconds > 0 && point.job.bytes() > 0)
      row["busbw_GBps"] =
          bus_factor(point.job) * static_cast<double>(point.job.bytes()) / prediction.seconds / 1e9;
  };
  plan::run(planned, add_row, diagnostics);
  return rows;
}

void add_training_fields(const replay::TrainingFigures& figures, Time step, json& row) {
  row["replicas"] = figures.data;
  row["tokens_per_s"] = figures.tokens_per_second(step);
  if (const std::optional<double> mfu = figures.mfu(step)) row["mfu"] = *mfu;
  row["memory_bytes"] = static_cast<std::uint64_t>(std::ceil(figures.memory_bytes));
}

json run_workload(const SweepPoint& point, const Diagnostics& diagnostics) {
  json rows = json::array();
  const auto add_rows = [&](const plan::ReplayResults& results) {
    for (const plan::ReplayedJob& job : results.jobs) {
      const replay::Outcome& outcome = job.outcome;
      json& row = rows.emplace_back(row_with(job.machine->bill_of_materials(), outcome.ranks.size(),
                                             to_seconds(outcome.finish()), outcome.traffic));
      if (job.alone > Time{})
        row["slowdown"] = to_seconds(outcome.finish()) / to_seconds(job.alone.value_or(Time{}));
      if (job.alone) row["job"] = job.name;
      if (job.training) add_training_fields(*job.training, outcome.finish(), row);
      if (job.hpl)
        row["job"] = fmt::format("{} N={} NB={} {}x{}", job.name, job.hpl->n, job.hpl->nb,
                                 job.hpl->p, job.hpl->q);
    }
  };
  const plan::CollectiveRequest& request = point.request;
  try {
    plan::run_replay({.trace = point.workload,
                      .system = request.system,
                      .job = request.job,
                      .rules = {request.algorithms.name},
                      .options = request.options,
                      .flops = point.flops,
                      .training_keys = point.training_keys},
                     add_rows, diagnostics);
  } catch (const replay::UnfitLayout& unfit) {
    if (point.training_keys.empty()) throw;
    return {{{"skipped", lines_of(unfit.what()).front()}}};
  }
  return rows;
}

constexpr auto result_fields = std::to_array<std::string_view>(
    {"job", "algorithm", "ranks", "bytes", "time_us", "busbw_GBps", "slowdown", "replicas",
     "tokens_per_s", "mfu", "memory_bytes", "messages", "payload_bytes", "switches", "cables",
     "adapters"});

Value value_in(const json& row, std::string_view name) {
  const json value = row.value(name, json());
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_integer()) return value.get<std::uint64_t>();
  return value.is_number() ? Value(value.get<double>()) : Value();
}

Value& field_in(Record& record, std::string_view name) {
  return std::ranges::find(record, name, &Field::name)->value;
}

// Marks the Pareto front of cost and time. Designs are compared only if they do the same work on
// the same number of nodes, with the same seed.
void mark_front(std::vector<Record>& records) {
  std::map<std::vector<Value>, std::vector<Record*>> contests;
  for (Record& record : records) {
    std::vector<Value> work;
    for (const std::string_view name : {"operation", "workload", "size", "job", "nodes", "seed"})
      work.push_back(field_in(record, name));
    if (std::holds_alternative<double>(field_in(record, "cost"))) contests[work].push_back(&record);
  }
  for (const auto& [work, designs] : contests) {
    std::vector<std::pair<double, double>> places;
    for (Record* design : designs)
      places.emplace_back(std::get<double>(field_in(*design, "cost")),
                          std::get<double>(field_in(*design, "time_us")));
    const std::vector<bool> front = pareto_front(places);
    for (std::size_t index = 0; index < designs.size(); ++index)
      field_in(*designs[index], "pareto") = bool{front[index]};
  }
}

// Marks the layout with the most tokens a second, among the rows that differ only in the study's
// training keys.
void mark_fastest(const Study& study, std::size_t coordinates, std::vector<Record>& records) {
  std::map<std::vector<Value>, Record*> fastest;
  for (Record& record : records) {
    const Value& rate = field_in(record, "tokens_per_s");
    if (!std::holds_alternative<double>(rate)) continue;
    std::vector<Value> setting;
    for (const Field& field : std::span(record).first(coordinates)) {
      if (std::ranges::count(study.training, field.name,
                             &decltype(study.training)::value_type::first) == 0)
        setting.push_back(field.value);
    }
    field_in(record, "fastest") = false;
    Record*& best = fastest[setting];
    if (best == nullptr || rate > field_in(*best, "tokens_per_s")) best = &record;
  }
  for (const auto& [setting, best] : fastest) field_in(*best, "fastest") = true;
}

}  // namespace

json run_point(const SweepPoint& point) {
  std::string warnings;
  const auto keep = [&](const std::string& text) {
    warnings += (warnings.empty() ? "" : " ") + text;
  };
  // A replay's notes say how it interpreted its trace, so they are kept too.
  json rows = point.workload.empty() ? run_operation(point.request, {keep})
                                     : run_workload(point, {keep, keep});
  if (!warnings.empty()) {
    for (json& row : rows) row["warning"] = warnings;
  }
  return rows;
}

std::vector<plan::Record> result_rows(const Study& study, const std::vector<PointResult>& results,
                                      bool is_whole) {
  std::vector<Record> records;
  for (const auto& [point, rows] : results) {
    for (const json& row : rows) {
      if (row.contains("skipped")) continue;
      Record& record = records.emplace_back(point->coordinates);
      const bool has_run = !row.contains("error");
      if (has_run) field_in(record, "nodes") = value_in(row, "nodes");
      for (const std::string_view name : result_fields)
        record.push_back({name, value_in(row, name)});
      const std::optional<double> cost =
          has_run ? study.cost_of({0, row["switches"], row["cables"], row["adapters"],
                                   row.value("technology", "infiniband")})
                  : std::nullopt;
      record.insert(record.end(), {{"cost", cost ? Value(*cost) : Value()},
                                   {"pareto", {}},
                                   {"fastest", {}},
                                   {"warning", value_in(row, "warning")},
                                   {"error", value_in(row, "error")}});
    }
  }
  if (is_whole) mark_front(records);
  if (is_whole && !study.training.empty() && !results.empty())
    mark_fastest(study, results.front().point->coordinates.size(), records);
  return records;
}

std::string coordinates_in_words(const SweepPoint& point) {
  std::string text;
  for (const Field& field : point.coordinates) {
    std::visit(
        [&]<class T>(const T& value) {
          if constexpr (!std::is_same_v<T, std::monostate>)
            text += fmt::format("{}={} ", field.name, value);
        },
        field.value);
  }
  return std::string(trim(text));
}

std::vector<plan::Record> stored_rows(const std::vector<StoredPoint>& points) {
  std::vector<Record> records;
  for (const StoredPoint& point : points) {
    for (const json& row : point.rows) {
      if (row.contains("skipped")) continue;
      Record& record = records.emplace_back(
          Record{{"build", point.build.empty() ? "0.1.0" : point.build},
                 {"point", point.coordinates.empty() ? std::to_string(point.fingerprint)
                                                     : point.coordinates},
                 {"nodes", value_in(row, "nodes")}});
      for (const std::string_view name : result_fields)
        record.push_back({name, value_in(row, name)});
      for (const std::string_view name : {"warning", "error"})
        record.push_back({name, value_in(row, name)});
    }
  }
  return records;
}

}  // namespace collsim::studies
