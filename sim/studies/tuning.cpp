#include "sim/studies/tuning.hpp"

#include <cmath>
#include <numeric>

#include "sim/run/worker_pool.hpp"
#include "sim/studies/tuning_candidates.hpp"
#include "sim/studies/tuning_files.hpp"

namespace collsim::studies {
namespace {

using Candidates = std::vector<Candidate>;

sim::Point with_variant(const TuningRequest& request, sim::Point point, const Variant& variant) {
  point.variant = variant;
  if (request.library)
    point.library_traits = library_traits_of(*request.library, variant, point.job);
  return point;
}

std::vector<double> simulate(const TuningRequest& request, const std::vector<sim::Point>& points) {
  std::vector<double> seconds;
  const auto work = [&](std::size_t index, sim::Progress& /*progress*/) {
    return fmt::format("{}", sim::predict_in_process(points[index]).seconds);
  };
  const auto on_result = [&](std::size_t index, const std::string& result) {
    seconds.push_back(std::stod(result));
    if (request.on_progress)
      request.on_progress(static_cast<double>(index) / static_cast<double>(points.size()));
  };
  sim::run_in_workers({points.size(), request.jobs, work, on_result, {}});
  return seconds;
}

bool is_default(const Tuned& tuned) {
  return tuned.best.variant.name() == tuned.usual.variant.name();
}

// A choice, at a size that its rule would cover.
struct Coverage {
  Tuned* tuned;
  Bytes bytes;
  bool is_harmless = true;
  bool keeps_variant = true;
};

// The call of that size, on the tuned layout and then on each other one.
std::vector<sim::Point> points_covered(const TuningRequest& request, const Coverage& coverage) {
  const Job& job = coverage.tuned->usual.job;
  std::vector<sim::Point> points{coverage.tuned->usual};
  std::ranges::copy_if(request.other_layouts, std::back_inserter(points),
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
void check_coverage(const TuningRequest& request, std::vector<Coverage>& coverages) {
  constexpr double max_loss_on_other_layouts = 1.05;
  std::vector<std::pair<Coverage*, double>> checks;  // each with the ratio of times that it allows
  std::vector<sim::Point> points;                    // for each check, the default and the choice
  for (Coverage& coverage : coverages) {
    const Tuned& tuned = *coverage.tuned;
    for (const sim::Point& point : points_covered(request, coverage)) {
      const bool is_tuned_layout = point.machine == tuned.usual.machine;
      if (is_tuned_layout && point.job.count == tuned.usual.job.count) continue;
      const CandidateGenerator generator(request, point);
      const std::optional<Variant> variant = generator.variant_for(tuned.best);
      if (!variant) {
        coverage.is_harmless = false;
        break;
      }
      if (is_tuned_layout) coverage.keeps_variant = variant->name() == tuned.best.variant.name();
      checks.emplace_back(&coverage, is_tuned_layout ? 1 : max_loss_on_other_layouts);
      points.push_back(with_variant(request, point, generator.default_variant()));
      points.push_back(with_variant(request, point, *variant));
    }
  }
  const std::vector<double> seconds = simulate(request, points);
  for (std::size_t index = 0; index < checks.size(); ++index) {
    if (seconds[2 * index + 1] > checks[index].second * seconds[2 * index])
      checks[index].first->is_harmless = false;
  }
}

// The candidates of one point that are still in the running, each with its time.
using Ranking = std::vector<std::pair<Candidate, double>>;

// A near tie goes to the default, and then to the choice before, so that a file stays short.
void choose(Tuned& tuned, const Ranking& ranking, const Tuned* before) {
  tuned.best = {tuned.usual.variant};
  tuned.seconds = tuned.default_seconds;
  double least = HUGE_VAL;
  for (const auto& [candidate, seconds] : ranking) {
    const std::string name = candidate.variant.name();
    double weight = before != nullptr && name == before->best.variant.name() ? 0.995 : 1;
    if (name == tuned.usual.variant.name()) weight = 0.99;
    if (weight * seconds >= least) continue;
    least = weight * seconds;
    tuned.best = candidate;
    tuned.seconds = seconds;
  }
}

// Each point gets its fastest candidate that does no harm on the other layouts.
void choose_harmless(const TuningRequest& request, std::vector<Tuned>& choices,
                     std::vector<Ranking> rankings) {
  std::vector<std::size_t> undecided(choices.size());
  std::iota(undecided.begin(), undecided.end(), 0);
  while (!undecided.empty()) {
    std::vector<Coverage> coverages;
    for (const std::size_t index : std::exchange(undecided, {})) {
      Tuned& tuned = choices[index];
      choose(tuned, rankings[index], starts_scale(choices, index) ? nullptr : &choices[index - 1]);
      if (!is_default(tuned)) coverages.push_back({&tuned, tuned.usual.job.bytes()});
    }
    check_coverage(request, coverages);
    for (const Coverage& coverage : coverages) {
      if (coverage.is_harmless) continue;
      undecided.push_back(static_cast<std::size_t>(coverage.tuned - choices.data()));
      std::erase_if(rankings[undecided.back()], [&](const auto& entry) {
        return entry.first.variant.name() == coverage.tuned->best.variant.name();
      });
    }
  }
}

// A choice also covers the sizes up to the next one tried, if it does no harm at the far end too.
// Two ends say too little about a gap wider than a doubling, which rounding to whole blocks can
// stretch to three times.
void extend_ranges(const TuningRequest& request, std::vector<Tuned>& choices) {
  std::vector<Coverage> coverages;
  for (std::size_t index = 0; index + 1 < choices.size(); ++index) {
    Tuned& tuned = choices[index];
    const Bytes next = choices[index + 1].usual.job.bytes();
    if (!starts_scale(choices, index + 1) && next <= 3 * tuned.usual.job.bytes() &&
        !is_default(tuned))
      coverages.push_back({&tuned, next - 1});
  }
  check_coverage(request, coverages);
  for (const Coverage& coverage : coverages) {
    if (!coverage.is_harmless) continue;
    coverage.tuned->max_bytes = coverage.bytes;
    coverage.tuned->keeps_variant = coverage.keeps_variant;
  }
}

// Some of Open MPI's algorithms call other collectives, which the same file tunes.
void settle_nested_calls(const TuningRequest& request, std::vector<Tuned>& choices) {
  const TunedRules rules = open_mpi_rules(choices);
  std::vector<Tuned*> changed;
  std::vector<sim::Point> points;
  for (Tuned& tuned : choices) {
    const Variant variant = CandidateGenerator(request, tuned.usual).variant_under(rules);
    if (variant.name() == tuned.best.variant.name()) continue;
    tuned.best.variant = variant;
    changed.push_back(&tuned);
    points.push_back(with_variant(request, tuned.usual, variant));
  }
  const std::vector<double> seconds = simulate(request, points);
  for (std::size_t index = 0; index < changed.size(); ++index)
    changed[index]->seconds = seconds[index];
}

}  // namespace

bool starts_scale(const std::vector<Tuned>& choices, std::size_t index) {
  const auto scale_of = [&](std::size_t at) {
    return std::pair(choices[at].usual.job.operation, choices[at].usual.job.ranks());
  };
  return index == 0 || scale_of(index) != scale_of(index - 1);
}

void require_tunable(Target target, const std::optional<Library>& library, const Job& job) {
  using enum Operation;
  const Operation operation = job.operation;
  const auto is_among = [&](std::initializer_list<Operation> some) {
    return std::ranges::count(some, operation) > 0;
  };
  if (target == Target::nccl && !is_among({allreduce, allgather, reduce_scatter, bcast, reduce}))
    throw InputError(
        "NCCL's tuner has no {}; it has allreduce, allgather, reduce_scatter, bcast and reduce.",
        name_of(operation));
  if (target != Target::openmpi) return;
  if (is_among({gather, scatter}))
    throw InputError(
        "a rules file cannot safely choose for {} by its size. Open MPI looks the rule up by the "
        "send count, which MPI lets some ranks leave at 0, so they would run different algorithms.",
        name_of(operation));
  if (!is_among({allreduce, allgather, alltoall, barrier, bcast, reduce, reduce_scatter}))
    throw InputError(
        "a rules file cannot choose for {} by its size; it can for allreduce, allgather, alltoall, "
        "barrier, bcast, reduce and reduce_scatter.",
        name_of(operation));
  if (library && library->openmpi.by_node && job.nodes > 1 && job.ranks() > job.nodes)
    throw InputError(
        "this system's Open MPI has a node-aware component such as hcoll, which outranks a rules "
        "file.\n  To tune for runs with that component off, add --library openmpi:by_node=false.");
}

std::vector<Tuned> tune(const TuningRequest& request) {
  std::vector<Tuned> choices;
  std::vector<Candidates> shortlists;
  std::vector<sim::Point> points;  // for each choice, the default and then its other candidates
  for (const sim::Point& point : request.points) {
    choices.push_back({point});
    points.push_back(point);
    for (const Candidate& each :
         shortlists.emplace_back(CandidateGenerator(request, point).shortlist())) {
      if (each.variant.name() != point.variant.name())
        points.push_back(with_variant(request, point, each.variant));
    }
    if (shortlists.back().empty())
      throw InputError("the file can ask for nothing that serves {} of {}.",
                       name_of(point.job.operation), describe(point.job));
  }
  if (request.vet) request.vet(points);
  const std::vector<double> simulated = simulate(request, points);
  auto next = simulated.begin();
  std::vector<Ranking> rankings(choices.size());
  for (std::size_t index = 0; index < choices.size(); ++index) {
    Tuned& tuned = choices[index];
    tuned.default_seconds = *next++;
    for (const Candidate& each : shortlists[index])
      rankings[index].emplace_back(each, each.variant.name() == tuned.usual.variant.name()
                                             ? tuned.default_seconds
                                             : *next++);
  }
  choose_harmless(request, choices, std::move(rankings));
  extend_ranges(request, choices);
  if (request.target == Target::openmpi) settle_nested_calls(request, choices);
  return choices;
}

}  // namespace collsim::studies
