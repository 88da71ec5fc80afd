// From a request to the points that are to be tuned.
#include <set>

#include "sim/studies/tuning.hpp"

namespace collsim::studies {
namespace {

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

void apply_defaults(TuneRequest& request) {
  using enum Operation;
  plan::CollectiveRequest& collectives = request.collectives;
  const Target target = request.target;
  if (collectives.calls.operations.empty())
    collectives.calls.operations = {allreduce, bcast, allgather,
                                    target == Target::nccl ? reduce_scatter : alltoall};
  if (collectives.options.transports.size() > 1)
    throw InputError("a tuning file is for one --transport.");
  if (collectives.options.method.solver == sim::Solver::simgrid)
    throw InputError("tune takes --sharing batched or fast.");
  if (request.assumes_commutative && target != Target::openmpi)
    throw InputError("--commutative needs --emit openmpi.");
  if (target == Target::collsim) return;
  const Library::Name name = target == Target::nccl ? Library::Name::nccl : Library::Name::openmpi;
  std::optional<plan::LibraryRequest>& library = collectives.system.library;
  if (!library) library = {name};
  if (library->name != name) {
    throw InputError("--emit is {}, so --library cannot be {}.",
                     target_names().at(static_cast<std::size_t>(target)),
                     in_quotes(library_names().at(static_cast<std::size_t>(library->name))));
  }
}

// Sorts the points as a file lists them, and drops sizes that round down to 0 or to another size.
std::vector<sim::Point> points_to_tune(std::vector<sim::Point> points) {
  const auto key = [](const sim::Point& point) {
    return std::tuple(point.job.operation, point.job.ranks(), point.job.bytes());
  };
  std::erase_if(points, [](const sim::Point& point) {
    return point.job.count == 0 && point.job.operation != Operation::barrier;
  });
  std::ranges::stable_sort(points, {}, key);
  points.erase(std::ranges::unique(points, {}, key).begin(), points.end());
  return points;
}

// Open MPI's rules know a communicator only by its size. Unless the user has said how many ranks
// share a node, a rule must therefore also suit the same ranks on fewer nodes.
void add_denser_layouts(TuningPlan& tuning, const plan::CollectiveRequest& request) {
  constexpr int max_cores = 128;
  plan::JobRequest job = request.job;
  if (job.ranks_per_node || job.placement.kind == plan::Placement::host_list) return;
  std::set<int> rank_counts;
  for (const sim::Point& point : tuning.source.points) rank_counts.insert(point.job.ranks());
  for (const int ranks : rank_counts) {
    for (int each = tuning.source.cluster->default_ranks_per_node() + 1; each <= max_cores;
         ++each) {
      if (ranks % each != 0) continue;
      job.nodes = {ranks / each};
      job.ranks_per_node = each;
      plan::Plan denser{tuning.source.cluster, tuning.source.matrix};
      try {
        plan::add_points(denser, job, request.options, {});
      } catch (const InputError&) {
        continue;  // the system cannot run that layout, as when a node has too few GPUs
      }
      tuning.source.machines.push_back(denser.machines.front());
      std::ranges::copy(points_to_tune(denser.points), std::back_inserter(tuning.other_layouts));
    }
  }
}

}  // namespace

const Names& target_names() {
  static const Names names{"openmpi", "nccl", "collsim"};
  return names;
}

TuningPlan plan_tuning(TuneRequest request, const Diagnostics& diagnostics) {
  apply_defaults(request);
  const plan::Plan source = plan::make_plan(request.collectives, diagnostics);
  TuningPlan tuning{request.target, request.assumes_commutative, source, source.matrix->selector(),
                    points_to_tune(source.points)};
  for (const sim::Point& point : source.points)
    require_tunable(request.target, tuning.selector.library, point.job);
  if (tuning.points.empty()) throw InputError("every --size rounds down to 0 on so many ranks.");
  for (sim::Point& point : tuning.points) point = sim::with_choice_made(point);
  if (request.target == Target::openmpi) add_denser_layouts(tuning, request.collectives);
  return tuning;
}

}  // namespace collsim::studies
