#include "sim/studies/comparison.hpp"

#include <cmath>

namespace collsim::studies {
namespace {

// Repeats on healthy clusters differ by far less than any of these.
constexpr double clearly_slower = 1.5;
constexpr double far_slower = 2.5;
constexpr double well_predicted = 0.25;

double quantile(const std::vector<double>& sorted, double part) {
  const double place = part * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   place - std::floor(place));
}

auto series_of(const Compared& row) {
  const logs::Measurement& of = *row.sample.row;
  return std::tie(of.job.operation, of.job.memory, of.job.ranks_per_node, of.library, of.algorithm,
                  of.transport, of.timing, of.in_flight, of.is_cold, of.stride_block,
                  of.job.in_place);
}

double excess_of(const Compared& row) { return row.sample.row->seconds / row.predicted; }

std::string name_of(const Compared& row) {
  const Job& job = row.sample.row->job;
  return fmt::format("{} on {}", format_size(job.bytes()),
                     counted(static_cast<std::size_t>(job.nodes), "node"));
}

// An error of the model's would show in the neighbours too.
std::string symptom_of(const Compared& row, const std::vector<const Compared*>& series) {
  if (excess_of(row) < clearly_slower) return {};
  const logs::Measurement& own = *row.sample.row;
  for (const Compared* other : series) {
    const logs::Measurement& its = *other->sample.row;
    if (its.job.nodes >= own.job.nodes && its.bytes >= own.bytes &&
        own.seconds > clearly_slower * its.seconds &&
        excess_of(row) > clearly_slower * excess_of(*other))
      return fmt::format("{:.1f} times as slow as {}", own.seconds / its.seconds, name_of(*other));
  }
  if (excess_of(row) < far_slower) return {};
  for (const Compared* other : series) {
    const logs::Measurement& its = *other->sample.row;
    const bool is_next =
        its.job.nodes == own.job.nodes
            ? its.bytes < own.bytes && 2 * its.bytes >= own.bytes
            : its.bytes == own.bytes && its.job.nodes > 1 && 2 * its.job.nodes >= own.job.nodes;
    if (is_next && std::abs(other->error()) < well_predicted)
      return fmt::format("{:.1f} times the prediction, which holds for {}", excess_of(row),
                         name_of(*other));
  }
  return {};
}

}  // namespace

Spread spread_of(std::span<const Compared> rows, Bytes least, Bytes most) {
  std::vector<double> errors;
  for (const Compared& row : rows) {
    if (least <= row.sample.row->bytes && row.sample.row->bytes <= most)
      errors.push_back(std::abs(row.error()));
  }
  if (errors.empty()) return {};
  std::ranges::sort(errors);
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
    if (symptom.empty() && follows_one && excess_of(row) >= far_slower)
      symptom = fmt::format("{:.1f} times the prediction, after a sick size", excess_of(row));
    symptoms.push_back(std::move(symptom));
  }
  return symptoms;
}

}  // namespace collsim::studies
