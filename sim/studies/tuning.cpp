#include "sim/studies/tuning.hpp"

#include <cmath>
#include <set>

#include "sim/summary.hpp"
#include "sim/workers.hpp"

namespace collsim::studies {
namespace {

using Candidates = std::vector<Candidate>;

class Scout {
 public:
  Scout(const TuningRequest& request, const sim::Point& point)
      : request_(request),
        point_(point),
        job_(point.job),
        machine_(sim::summarize(*point.machine, job_.memory, point.cyclic)) {}

  [[nodiscard]] Variant under(const Library& library, std::string_view wanted = "auto") const {
    return select_as(library, *request_.registry, wanted, job_, machine_).front();
  }

  // Formulas miss much, so they only rule out the hopeless, and those too slow to simulate.
  Candidates shortlist() && {
    constexpr double hopeless = 3;
    constexpr std::size_t most_tried = 16;
    if (request_.target == Target::openmpi) add_open_mpis();
    if (request_.target == Target::nccl) add_nccls();
    if (request_.target == Target::collsim) add_ours();
    const auto cost_of = [&](const Variant& variant) {
      return estimate(variant, job_, machine_).value_or(Cost{});
    };
    std::multimap<double, Candidate> by_time;
    const double most_messages = std::max(2e6, cost_of(point_.variant).messages);
    Candidates kept;
    for (Candidate& each : found_) {
      const Cost cost = cost_of(each.variant);
      if (cost.seconds == 0 || each.variant.name() == point_.variant.name()) {
        kept.push_back(std::move(each));
      } else if (cost.messages <= most_messages) {
        by_time.emplace(cost.seconds, std::move(each));
      }
    }
    for (std::size_t tried = 0; auto& [seconds, each] : by_time) {
      if (++tried <= most_tried && seconds <= hopeless * by_time.begin()->first)
        kept.push_back(std::move(each));
    }
    return kept;
  }

 private:
  void add(const auto& make) {
    try {
      Candidate candidate = make();
      if (candidate.variant.refusal(job_).empty() && names_.insert(candidate.variant.name()).second)
        found_.push_back(std::move(candidate));
    } catch (const InputError&) {
      return;  // the library would not run it here
    }
  }

  // A rule reaches other communicator sizes too, where two_proc would fail.
  void add_open_mpis() {
    Library library = request_.library.value_or(Library{});
    library.openmpi.by_node = false;
    const auto add_rule = [&](TunedChoice rule) {
      library.openmpi.rules.blocks = {{job_.operation, {{.rules = {{.choice = rule}}}}}};
      add([&] { return Candidate{under(library), rule}; });
    };
    const Names names = own_names(library.name, job_.operation);
    for (int number = 1; number <= std::ssize(names); ++number) {
      const std::string_view name = names[static_cast<std::size_t>(number - 1)];
      for (const Bytes segment : {0U, 8U << 10U, 32U << 10U, 128U << 10U, 1U << 20U}) {
        for (const int fanout : name == "chain" ? std::vector{2, 4, 8} : std::vector{0}) {
          if (name != "two_proc" && segment < std::max<Bytes>(job_.bytes(), 1))
            add_rule({number, fanout, segment});
        }
      }
    }
    add_rule({});
  }

  void add_nccls() {
    Library library = request_.library.value_or(Library{});
    for (const int channels : {library.nccl.channels, 16, 8, 4, 2, 1}) {
      for (const std::string_view name : own_names(library.name, job_.operation)) {
        for (const Protocol protocol : {Protocol::simple, Protocol::ll128, Protocol::ll}) {
          library.nccl.channels = channels;
          library.nccl.protocol = protocol;
          // Where NCCL would not choose LL128, it does not hold it safe.
          if (protocol == Protocol::ll128 && !allows_ll128(job_, machine_)) continue;
          add([&] { return Candidate{under(library, name), {}, name}; });
        }
      }
    }
  }

  void add_ours() {
    add([&] { return Candidate{point_.variant}; });
    for (const Algorithm* algorithm : request_.registry->algorithms(job_.operation)) {
      for (const Variant& variant : variants_of(*algorithm))
        add([&] { return Candidate{variant}; });
    }
  }

  const TuningRequest& request_;
  const sim::Point& point_;
  const Job& job_;
  detail::MachineSummary machine_;
  Candidates found_;
  std::set<std::string> names_;
};

sim::Point with_variant(const TuningRequest& request, sim::Point point, const Variant& variant) {
  point.variant = variant;
  if (request.library) point.habits = habits_of(*request.library, variant, point.job);
  return point;
}

std::vector<double> simulate(const TuningRequest& request, const std::vector<sim::Point>& points) {
  std::vector<double> seconds;
  const auto work = [&](std::size_t index, sim::Progress& /*progress*/) {
    return fmt::format("{}", sim::predict_here(points[index]).seconds);
  };
  const auto on_result = [&](std::size_t index, const std::string& result) {
    seconds.push_back(std::stod(result));
    if (request.on_progress)
      request.on_progress(static_cast<double>(index) / static_cast<double>(points.size()));
  };
  sim::run_in_workers({points.size(), request.jobs, work, on_result, {}});
  return seconds;
}

// A near tie goes to the default, and then to the choice before, so that a file stays short.
void choose(Tuned& tuned, const Candidates& candidates, std::span<const double> seconds,
            const Tuned* before) {
  double least = HUGE_VAL;
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    const std::string name = candidates[index].variant.name();
    double weight = before != nullptr && name == before->best.variant.name() ? 0.995 : 1;
    if (name == tuned.usual.variant.name()) weight = 0.99;
    if (weight * seconds[index] >= least) continue;
    least = weight * seconds[index];
    tuned.best = candidates[index];
    tuned.seconds = seconds[index];
  }
}

// Some of Open MPI's algorithms call other collectives, which the same file tunes.
void settle_nested_calls(const TuningRequest& request, std::vector<Tuned>& choices) {
  Library library = request.library.value_or(Library{});
  library.openmpi.by_node = false;
  library.openmpi.rules = open_mpi_rules(choices);
  std::vector<Tuned*> changed;
  std::vector<sim::Point> points;
  for (Tuned& tuned : choices) {
    const Variant variant = Scout(request, tuned.usual).under(library);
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

void require_tunable(Target target, Operation operation) {
  using enum Operation;
  const auto is_among = [&](std::initializer_list<Operation> some) {
    return std::ranges::count(some, operation) > 0;
  };
  if (target == Target::nccl && !is_among({allreduce, allgather, reduce_scatter, bcast, reduce}))
    throw InputError(
        "NCCL's tuner has no {}; it has allreduce, allgather, reduce_scatter, bcast and reduce.",
        name_of(operation));
  if (target == Target::openmpi && !is_among({allreduce, allgather, alltoall, barrier, bcast,
                                              gather, reduce, reduce_scatter, scatter})) {
    throw InputError(
        "a rules file cannot choose for {} by its size; it can for allreduce, allgather, alltoall, "
        "barrier, bcast, gather, reduce, reduce_scatter and scatter.",
        name_of(operation));
  }
}

std::vector<Tuned> tune(const TuningRequest& request) {
  std::vector<Tuned> choices;
  std::vector<Candidates> shortlists;
  std::vector<sim::Point> points;  // for each choice, the default and then its other candidates
  for (const sim::Point& point : request.points) {
    choices.push_back({point});
    points.push_back(point);
    for (const Candidate& each : shortlists.emplace_back(Scout(request, point).shortlist())) {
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
  for (std::size_t index = 0; index < choices.size(); ++index) {
    Tuned& tuned = choices[index];
    tuned.usual_seconds = *next++;
    std::vector<double> seconds;
    for (const Candidate& each : shortlists[index])
      seconds.push_back(each.variant.name() == tuned.usual.variant.name() ? tuned.usual_seconds
                                                                          : *next++);
    choose(tuned, shortlists[index], seconds,
           starts_scale(choices, index) ? nullptr : &choices[index - 1]);
  }
  if (request.target == Target::openmpi) settle_nested_calls(request, choices);
  return choices;
}

}  // namespace collsim::studies
