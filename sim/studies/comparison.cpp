#include "sim/studies/comparison.hpp"

#include <cmath>
#include <numeric>
#include "sim/plan/plan.hpp"
#include "sim/plan/system_setup.hpp"

namespace collsim::studies {
namespace {

// Thresholds for outliers. Repeated runs on a healthy cluster differ by far less than any of these.
constexpr double far_slower = 2.5;
constexpr double well_predicted = 0.25;

auto series_of(const Compared& row) {
  const logs::Measurement& of = *row.sample.row;
  return std::tie(of.job.operation, of.job.memory, of.job.ranks_per_node, of.library, of.algorithm,
                  of.transport, of.timing, of.in_flight, of.is_cold, of.stride_block,
                  of.job.in_place);
}

std::string name_of(const Compared& row) {
  const Job& job = row.sample.row->job;
  return fmt::format("{} on {}", format_size(job.bytes()),
                     counted(static_cast<std::size_t>(job.nodes), "node"));
}

// A model error would show in neighbouring points too, so a lone slow point is the cluster's fault.
std::string symptom_of(const Compared& row, const std::vector<const Compared*>& series) {
  if (row.slowdown() < clearly_slower) return {};
  const logs::Measurement& own = *row.sample.row;
  for (const Compared* other : series) {
    const logs::Measurement& its = *other->sample.row;
    if (its.job.nodes >= own.job.nodes && its.bytes >= own.bytes &&
        own.seconds > clearly_slower * its.seconds &&
        row.slowdown() > clearly_slower * other->slowdown())
      return fmt::format("{:.1f} times as slow as {}", own.seconds / its.seconds, name_of(*other));
  }
  if (row.slowdown() < far_slower) return {};
  for (const Compared* other : series) {
    const logs::Measurement& its = *other->sample.row;
    const bool is_next =
        its.job.nodes == own.job.nodes
            ? its.bytes < own.bytes && 2 * its.bytes >= own.bytes
            : its.bytes == own.bytes && its.job.nodes > 1 && 2 * its.job.nodes >= own.job.nodes;
    if (is_next && std::abs(other->error()) < well_predicted)
      return fmt::format("{:.1f} times the prediction, which holds for {}", row.slowdown(),
                         name_of(*other));
  }
  return {};
}

}  // namespace

std::vector<double> predictions_in(std::span<const Compared> rows) {
  std::vector<double> seconds(rows.size());
  std::ranges::transform(rows, seconds.begin(), &Compared::predicted);
  return seconds;
}

double quantile(std::vector<double> values, double part) {
  std::ranges::sort(values);
  const double place = part * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                   place - std::floor(place));
}

Spread spread_of(std::span<const Compared> rows, Bytes least, Bytes most) {
  std::vector<double> errors;
  for (const Compared& row : rows) {
    if (least <= row.sample.row->bytes && row.sample.row->bytes <= most)
      errors.push_back(std::abs(row.error()));
  }
  if (errors.empty()) return {};
  return {errors.size(), quantile(errors, 0.5), quantile(errors, 0.9)};
}

std::vector<std::string> symptoms_of(std::span<const Compared> rows) {
  std::map<decltype(series_of({})), std::vector<const Compared*>> series;
  for (const Compared& row : rows) series[series_of(row)].push_back(&row);
  std::vector<std::string> symptoms;
  symptoms.reserve(rows.size());
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Compared& row = rows[index];
    std::string symptom = symptom_of(row, series.at(series_of(row)));
    const bool follows_one = index > 0 && !symptoms.back().empty() &&
                             rows[index - 1].sample.log == row.sample.log &&
                             series_of(rows[index - 1]) == series_of(row);
    if (symptom.empty() && follows_one && row.slowdown() >= far_slower)
      symptom = fmt::format("{:.1f} times the prediction, after a marked size", row.slowdown());
    symptoms.push_back(std::move(symptom));
  }
  return symptoms;
}

std::array<std::pair<std::string_view, Spread>, 4> spreads_by_size(std::span<const Compared> rows) {
  const auto of_class = [&](const plan::SizeClass& sizes) {
    return std::pair(sizes.name, spread_of(rows, sizes.least, sizes.most));
  };
  const auto& [small, middle, large] = plan::size_classes;
  return {of_class(small), of_class(middle), of_class(large), std::pair("all", spread_of(rows))};
}

Comparison compare(const LogSet& set, const Diagnostics& diagnostics) {
  Comparison comparison{std::make_unique<LogPoints>(*set.cluster, set.catalogue.registry,
                                                    set.samples, Effort{set.method})};
  const LogPoints& points = *comparison.points;
  if (set.cluster->system().get(param::mpi_name) == "auto" &&
      std::ranges::any_of(set.samples,
                          [](Sample sample) { return sample.row->library == logs::some_mpi; }))
    diagnostics.note(
        "OSU and IMB do not name their MPI, so it is taken to be Open MPI. For another, add "
        "@library=NAME or set library.mpi.name.");
  const int jobs = plan::workers_for(points.points(), set.workers);
  set.catalogue.verify(points.points(), jobs);
  const double messages = std::accumulate(points.messages().begin(), points.messages().end(), 0.0);
  plan::check_message_count(messages);

  std::vector<sim::Prediction> predictions;
  sim::predict(
      points.points(), jobs,
      [&](std::size_t /*index*/, const sim::Prediction& prediction) {
        predictions.push_back(prediction);
      },
      [&](std::uint64_t sent) { diagnostics.progress(static_cast<double>(sent) / messages); });
  for (std::size_t index = 0; index < set.samples.size(); ++index) {
    const sim::Prediction& prediction = predictions[points.point_of(index)];
    comparison.rows.push_back({set.samples[index], prediction.seconds, prediction.shortcuts});
  }
  comparison.symptoms = symptoms_of(comparison.rows);
  plan::warn_of_unread_keys(*set.cluster, diagnostics);
  return comparison;
}

void add_ranges(const LogSet& set, Comparison& comparison) {
  const std::vector<sim::Point>& points = comparison.points->points();
  const plan::Ranges ranges(points, plan::workers_for(points, set.workers));
  for (std::size_t index = 0; Compared & row : comparison.rows)
    row.range = ranges.around(comparison.points->point_of(index++), row.predicted);
}

void require_accuracy(const LogSet& set, const Comparison& comparison, double max_percent) {
  for (const logs::Log& log : set.logs) {
    if (log.crash_line != 0)
      throw RunError("{}:{}: a run crashed, so the machine does not pass.", log.name,
                     log.crash_line);
    if (log.broken_line != 0)
      throw RunError("{}:{}: a row cannot be read, so the machine does not pass.", log.name,
                     log.broken_line);
  }
  // The median of all points would let the many small sizes outvote a slow cable.
  std::string failures;
  for (const auto& [name, spread] : spreads_by_size(comparison.rows)) {
    if (100 * spread.median > max_percent)
      failures += fmt::format("\n  {}: {:.3g}%", name, 100 * spread.median);
  }
  if (!failures.empty())
    throw RunError("the median error is above {:g}% for these messages:{}", max_percent, failures);
}

}  // namespace collsim::studies
