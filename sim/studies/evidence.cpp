#include "sim/studies/evidence.hpp"

#include <cmath>
#include <set>

namespace collsim::studies {
namespace {

LoggedJob job_of(Sample sample) { return {sample.log, sample.row->job.nodes}; }

struct JobLevel {
  LoggedJob job;
  const logs::Measurement* example;  // one with a forced algorithm, if the job has any
  double slowdown;  // the median over its small messages, whose latency a busy network inflates
};

// If the algorithm is a guess, a slow row may only show that the guess is wrong.
bool has_known_algorithm(const logs::Measurement& row) {
  return !row.is_collective_of_unnamed_mpi() || row.algorithm != "auto";
}

std::vector<JobLevel> levels_of(std::span<const Compared> rows) {
  constexpr std::size_t fewest_rows = 3;
  std::map<LoggedJob, std::pair<const logs::Measurement*, Numbers>> by_job;
  for (const Compared& row : rows) {
    if (row.sample.row->job.nodes == 1 || !has_known_algorithm(*row.sample.row) ||
        !plan::size_classes.front().holds(row.sample.row->bytes))
      continue;
    auto& [example, slowdowns] = by_job[job_of(row.sample)];
    if (example == nullptr || example->algorithm == "auto") example = row.sample.row;
    slowdowns.push_back(row.slowdown());
  }
  std::vector<JobLevel> levels;
  for (const auto& [job, small] : by_job) {
    if (small.second.size() >= fewest_rows)
      levels.push_back({job, small.first, quantile(small.second, 0.5)});
  }
  return levels;
}

bool use_one_stack(const logs::Measurement& a, const logs::Measurement& b) {
  return a.job.memory == b.job.memory && a.library == b.library;
}

// How unlike the costs of two measurements are. Twice the size or the nodes counts as 1.
double distance_between(const logs::Measurement& a, const logs::Measurement& b) {
  const auto doublings = [](auto x, auto y) {
    return std::abs(std::log2((1 + static_cast<double>(x)) / (1 + static_cast<double>(y))));
  };
  const auto unless = [](bool is_alike, double penalty) { return is_alike ? 0 : penalty; };
  return doublings(a.bytes, b.bytes) + doublings(a.job.nodes, b.job.nodes) +
         2 * doublings(a.job.ranks_per_node, b.job.ranks_per_node) +
         unless(a.algorithm == b.algorithm, 4) + unless(a.job.operation == b.job.operation, 6) +
         unless((a.job.nodes > 1) == (b.job.nodes > 1), 10) + unless(use_one_stack(a, b), 100);
}

// Large jobs weigh more, as they say most about still larger jobs. So do large messages, as only
// they show peak rates.
double weight_of(const logs::Measurement& row) {
  return (1 + std::log2(row.job.nodes)) *
         (1 + std::log2(1 + static_cast<double>(row.bytes) / 0x1p20) / 3);
}

}  // namespace

std::vector<LoggedJob> disturbed_jobs(std::span<const Compared> rows) {
  const std::vector<JobLevel> levels = levels_of(rows);
  const auto has_quicker = [&](const JobLevel& level, const auto& is_comparable) {
    return std::ranges::any_of(levels, [&](const JobLevel& other) {
      return use_one_stack(*level.example, *other.example) && is_comparable(*other.example) &&
             level.slowdown >= clearly_slower * std::max(other.slowdown, 1 / clearly_slower);
    });
  };
  // Logs of one shape are likely to come from one allocation, so one of them may speak for all.
  std::set<std::pair<int, int>> slow_shapes;
  for (const JobLevel& level : levels) {
    const Job& own = level.example->job;
    // The model cannot be what sets two jobs apart if it is equally sure of both.
    const auto is_alike = [&](const logs::Measurement& other) {
      const bool both_are_forced = level.example->algorithm != "auto" && other.algorithm != "auto";
      return other.job.ranks_per_node == own.ranks_per_node &&
             (other.job.operation == own.operation ||
              (both_are_forced && other.job.nodes != own.nodes));
    };
    if (has_quicker(level, is_alike)) slow_shapes.emplace(own.nodes, own.ranks_per_node);
  }
  std::vector<LoggedJob> disturbed;
  for (const JobLevel& level : levels) {
    const Job& own = level.example->job;
    if (slow_shapes.contains({own.nodes, own.ranks_per_node}) &&
        has_quicker(level,
                    [&](const logs::Measurement& other) { return other.job.nodes >= own.nodes; }))
      disturbed.push_back(level.job);
  }
  return disturbed;
}

std::vector<Loss::Term> terms_for(std::span<const Compared> rows, std::span<const Sample> cheap) {
  constexpr double weight_if_disturbed = 0.02;
  std::map<const logs::Measurement*, double> predicted;
  for (const Compared& row : rows) predicted[row.sample.row] = row.predicted;
  std::map<const logs::Measurement*, std::size_t> places;
  for (const Sample sample : cheap) places.emplace(sample.row, places.size());
  const auto proxy_of = [&](const logs::Measurement& row) {
    if (const auto own = places.find(&row); own != places.end()) return own->second;
    const auto distance = [&](Sample other) { return distance_between(row, *other.row); };
    return static_cast<std::size_t>(std::ranges::min_element(cheap, {}, distance) - cheap.begin());
  };

  const std::vector<LoggedJob> disturbed = disturbed_jobs(rows);
  std::vector<Loss::Term> terms;
  double total = 0;
  for (const Compared& row : rows) {
    const std::size_t proxy = proxy_of(*row.sample.row);
    if (!use_one_stack(*row.sample.row, *cheap[proxy].row)) continue;
    // It is latency that shows a disturbance, and latency says nothing of the largest messages.
    const bool is_disturbed = !plan::size_classes.back().holds(row.sample.row->bytes) &&
                              std::ranges::count(disturbed, job_of(row.sample)) > 0;
    terms.push_back({proxy, row.slowdown() * predicted.at(cheap[proxy].row),
                     weight_of(*row.sample.row) * (is_disturbed ? weight_if_disturbed : 1)});
    total += terms.back().weight;
  }
  for (Loss::Term& term : terms) term.weight /= total;
  return terms;
}

}  // namespace collsim::studies
