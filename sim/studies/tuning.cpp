#include "sim/studies/tuning.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "sim/plan/system_setup.hpp"
#include "sim/run/parallel_map.hpp"
#include "sim/studies/tuning_candidates.hpp"
#include "sim/studies/tuning_files.hpp"

namespace collsim::studies {
namespace {

using Candidates = std::vector<Candidate>;

constexpr double max_loss_on_other_layouts = 1.05;

sim::Point with_variant(const TuningPlan& tuning, const sim::Point& point, const Variant& variant) {
  return tuning.selector.point_for(tuning.selector.selection_of(variant, point.job), *point.machine,
                                   point.cyclic, point, point.transport);
}

std::vector<double> simulate(const TuningPlan& tuning, const std::vector<sim::Point>& points,
                             const Diagnostics& diagnostics) {
  std::vector<double> seconds;
  const auto work = [&](std::size_t index, sim::ProgressCounter& /*progress*/) {
    return sim::predict_in_process(points[index]).seconds;
  };
  sim::parallel_map<double>(
      {points.size(), tuning.source.workers, work, [&](std::size_t index, double result) {
         seconds.push_back(result);
         diagnostics.progress(static_cast<double>(index) / static_cast<double>(points.size()));
       }});
  return seconds;
}

bool is_default(const Tuned& tuned) {
  return tuned.best.variant.name() == tuned.default_point.variant.name();
}

// A choice, at a size that its rule would cover.
struct Coverage {
  Tuned* tuned;
  Bytes bytes;
  bool is_harmless = true;
  bool keeps_variant = true;
};

// The call at the coverage's size, on the tuned layout and then on each of `other_layouts`.
std::vector<sim::Point> points_covered(const TuningPlan& tuning, const Coverage& coverage) {
  const Job& job = coverage.tuned->default_point.job;
  std::vector<sim::Point> points{coverage.tuned->default_point};
  std::ranges::copy_if(tuning.other_layouts, std::back_inserter(points),
                       [&](const sim::Point& other) {
                         return other.job.operation == job.operation &&
                                other.job.ranks() == job.ranks() && other.job.count == job.count;
                       });
  for (sim::Point& point : points) {
    point.job.count = count_for(point.job, coverage.bytes);
    point.job = rounded_for(coverage.tuned->best.variant, point.job);
  }
  return points;
}

// Simulates each choice beside the default, and marks those that are slower.
void check_coverage(const TuningPlan& tuning, std::vector<Coverage>& coverages,
                    const Diagnostics& diagnostics) {
  std::vector<std::pair<Coverage*, double>> checks;  // each with the ratio of times that it allows
  std::vector<sim::Point> points;                    // for each check, the default and the choice
  for (Coverage& coverage : coverages) {
    const Tuned& tuned = *coverage.tuned;
    for (const sim::Point& point : points_covered(tuning, coverage)) {
      const bool is_tuned_layout = point.machine == tuned.default_point.machine;
      if (is_tuned_layout && point.job.count == tuned.default_point.job.count) continue;
      const CandidateGenerator generator(tuning, point);
      const std::optional<Variant> variant = generator.variant_for(tuned.best);
      if (!variant) {
        coverage.is_harmless = false;
        break;
      }
      if (is_tuned_layout) coverage.keeps_variant = variant->name() == tuned.best.variant.name();
      checks.emplace_back(&coverage, is_tuned_layout ? 1 : max_loss_on_other_layouts);
      points.push_back(with_variant(tuning, point, generator.default_variant()));
      points.push_back(with_variant(tuning, point, *variant));
    }
  }
  const std::vector<double> seconds = simulate(tuning, points, diagnostics);
  for (std::size_t index = 0; index < checks.size(); ++index) {
    if (seconds[2 * index + 1] > checks[index].second * seconds[2 * index])
      checks[index].first->is_harmless = false;
  }
}

// The candidates of one point that are still in the running, each with its time.
using Ranking = std::vector<std::pair<Candidate, double>>;

// A near tie goes to the default, and then to the previous size's choice, to keep the file short.
void choose(Tuned& tuned, const Ranking& ranking, const Tuned* before) {
  tuned.best = {tuned.default_point.variant};
  tuned.seconds = tuned.default_seconds;
  double least = HUGE_VAL;
  for (const auto& [candidate, seconds] : ranking) {
    const std::string name = candidate.variant.name();
    double weight = before != nullptr && name == before->best.variant.name() ? 0.995 : 1;
    if (name == tuned.default_point.variant.name()) weight = 0.99;
    if (weight * seconds >= least) continue;
    least = weight * seconds;
    tuned.best = candidate;
    tuned.seconds = seconds;
  }
}

// Each point gets its fastest candidate that does no harm on the other layouts.
void choose_harmless(const TuningPlan& tuning, std::vector<Tuned>& choices,
                     std::vector<Ranking> rankings, const Diagnostics& diagnostics) {
  std::vector<std::size_t> undecided(choices.size());
  std::iota(undecided.begin(), undecided.end(), 0);
  std::map<std::size_t, double> first_dropped;  // by choice, the time of its fastest candidate
  while (!undecided.empty()) {
    std::vector<Coverage> coverages;
    for (const std::size_t index : std::exchange(undecided, {})) {
      Tuned& tuned = choices[index];
      choose(tuned, rankings[index], starts_scale(choices, index) ? nullptr : &choices[index - 1]);
      if (!is_default(tuned)) coverages.push_back({&tuned, tuned.default_point.job.bytes()});
    }
    check_coverage(tuning, coverages, diagnostics);
    for (const Coverage& coverage : coverages) {
      if (coverage.is_harmless) continue;
      undecided.push_back(static_cast<std::size_t>(coverage.tuned - choices.data()));
      first_dropped.try_emplace(undecided.back(), coverage.tuned->seconds);
      std::erase_if(rankings[undecided.back()], [&](const auto& entry) {
        return entry.first.variant.name() == coverage.tuned->best.variant.name();
      });
    }
  }
  double most_lost = 1;
  for (const auto& [index, seconds] : first_dropped)
    most_lost = std::max(most_lost, choices[index].seconds / seconds);
  if (most_lost > max_loss_on_other_layouts) {
    diagnostics.warn(fmt::format(
        "{} left out the fastest algorithm, which would slow the same ranks on fewer nodes.\n"
        "  It would be up to {:.1f} times faster. If your jobs have one layout, give its "
        "--ranks-per-node.",
        counted(first_dropped.size(), "choice"), most_lost));
  }
}

// Extends each choice up to the next size tried, if it is no slower than the default at that end
// too. Checking only the two ends is unsafe across more than a doubling. The limit is 3 times,
// because rounding to whole blocks can stretch a doubling that far.
void extend_ranges(const TuningPlan& tuning, std::vector<Tuned>& choices,
                   const Diagnostics& diagnostics) {
  std::vector<Coverage> coverages;
  for (std::size_t index = 0; index + 1 < choices.size(); ++index) {
    Tuned& tuned = choices[index];
    const Bytes next = choices[index + 1].default_point.job.bytes();
    if (!starts_scale(choices, index + 1) && next <= 3 * tuned.default_point.job.bytes() &&
        !is_default(tuned))
      coverages.push_back({&tuned, next - 1});
  }
  check_coverage(tuning, coverages, diagnostics);
  for (const Coverage& coverage : coverages) {
    if (!coverage.is_harmless) continue;
    coverage.tuned->max_bytes = coverage.bytes;
    coverage.tuned->keeps_variant = coverage.keeps_variant;
  }
}

// Some of Open MPI's algorithms call other collectives, which the same file tunes.
void settle_nested_calls(const TuningPlan& tuning, std::vector<Tuned>& choices,
                         const Diagnostics& diagnostics) {
  const TunedRules rules = open_mpi_rules(choices);
  std::vector<Tuned*> changed;
  std::vector<sim::Point> points;
  for (Tuned& tuned : choices) {
    const Variant variant = CandidateGenerator(tuning, tuned.default_point).variant_under(rules);
    if (variant.name() == tuned.best.variant.name()) continue;
    tuned.best.variant = variant;
    changed.push_back(&tuned);
    points.push_back(with_variant(tuning, tuned.default_point, variant));
  }
  const std::vector<double> seconds = simulate(tuning, points, diagnostics);
  for (std::size_t index = 0; index < changed.size(); ++index)
    changed[index]->seconds = seconds[index];
}

}  // namespace

bool starts_scale(const std::vector<Tuned>& choices, std::size_t index) {
  const auto scale_of = [&](std::size_t at) {
    return std::pair(choices[at].default_point.job.operation,
                     choices[at].default_point.job.ranks());
  };
  return index == 0 || scale_of(index) != scale_of(index - 1);
}

std::vector<Tuned> tune(const TuningPlan& tuning, const Diagnostics& diagnostics) {
  std::vector<Tuned> choices;
  std::vector<Candidates> shortlists;
  std::vector<sim::Point> points;  // for each choice, the default and then its other candidates
  for (const sim::Point& point : tuning.points) {
    choices.push_back({point});
    points.push_back(point);
    for (const Candidate& each :
         shortlists.emplace_back(CandidateGenerator(tuning, point).shortlist())) {
      if (each.variant.name() != point.variant.name())
        points.push_back(with_variant(tuning, point, each.variant));
    }
    if (shortlists.back().empty())
      throw InputError("the file can ask for nothing that serves {} of {}.",
                       name_of(point.job.operation), describe(point.job));
  }
  diagnostics.note(fmt::format("this simulates {}.", counted(points.size(), "candidate")));
  tuning.source.matrix->catalogue().verify(points, tuning.source.workers);
  const std::vector<double> simulated = simulate(tuning, points, diagnostics);
  auto next = simulated.begin();
  std::vector<Ranking> rankings(choices.size());
  for (std::size_t index = 0; index < choices.size(); ++index) {
    Tuned& tuned = choices[index];
    tuned.default_seconds = *next++;
    for (const Candidate& each : shortlists[index])
      rankings[index].emplace_back(each, each.variant.name() == tuned.default_point.variant.name()
                                             ? tuned.default_seconds
                                             : *next++);
  }
  choose_harmless(tuning, choices, std::move(rankings), diagnostics);
  extend_ranges(tuning, choices, diagnostics);
  if (tuning.target == Target::openmpi) settle_nested_calls(tuning, choices, diagnostics);
  plan::warn_of_unread_keys(*tuning.source.cluster, diagnostics);
  return choices;
}

}  // namespace collsim::studies
