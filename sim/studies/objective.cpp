#include "sim/studies/objective.hpp"

#include <bit>
#include <cmath>

#include "sim/run/parallel_map.hpp"

namespace collsim::studies {
namespace {

// A fit predicts each sample thousands of times, so unless it is exact it always batches.
Effort trial_effort(sim::Method method) {
  if (!method.is_exact()) method.solver = sim::Solver::batched;
  return {method, 1500};
}
// What a point costs to set up, in messages.
constexpr double setup_of_point = 300;
constexpr double setup_of_rank = 3;
// The cost in messages of each pair of ranks in an alltoall other than pairwise, whose messages
// contend or are copied often.
constexpr double cost_of_pair = 8;

System with_assignments(System system, const Assignments& assignments) {
  for (const auto& [key, text] : assignments) system.set(key, {text, "calibrate", INT32_MAX});
  return system;
}

Numbers predict_part(const Objective& objective, const Trial& trial, std::size_t part,
                     std::size_t parts) {
  const Cluster cluster(with_assignments(objective.base, trial.assignments));
  std::vector<Sample> samples;
  std::ranges::copy_if(objective.samples, std::back_inserter(samples),
                       [&](Sample sample) { return trial.scope.covers(*sample.row); });
  const LogPoints log_points(cluster, objective.registry, samples, trial_effort(objective.method));
  Numbers by_point(log_points.points().size());
  for (std::size_t point = part; point < by_point.size(); point += parts)
    by_point[point] = sim::predict_in_process(log_points.points()[point]).seconds;
  Numbers seconds;
  for (std::size_t index = 0; const Sample sample : objective.samples)
    seconds.push_back(trial.scope.covers(*sample.row) ? by_point[log_points.point_of(index++)] : 0);
  return seconds;
}

std::vector<Sample> samples_taken(std::span<const Sample> samples, const LogPoints& log_points,
                                  const std::vector<bool>& is_taken) {
  std::vector<Sample> taken;
  for (std::size_t index = 0; index < samples.size(); ++index) {
    if (is_taken[log_points.point_of(index)]) taken.push_back(samples[index]);
  }
  return taken;
}

}  // namespace

int workers_for_trials(int workers) {
  constexpr Bytes memory_per_trial = Bytes{512} << 20;
  return sim::resolve_workers(workers, memory_per_trial);
}

std::vector<Sample> cheap_samples(const Cluster& cluster, const Registry& registry,
                                  std::span<const Sample> samples, double messages,
                                  const sim::Method& method) {
  const LogPoints log_points(cluster, registry, samples, trial_effort(method));
  const auto cost_of = [&](std::size_t point) {
    const Job& job = log_points.points()[point].job;
    const double ranks = job.ranks();
    const bool is_stepwise =
        log_points.points()[point].variant.algorithm->name.starts_with("pairwise");
    const double pairs = job.operation == Operation::alltoall && !is_stepwise ? ranks * ranks : 0;
    return std::max(log_points.messages()[point], cost_of_pair * pairs) + setup_of_point +
           setup_of_rank * ranks;
  };
  // Cheap points come first, with two biases that spread the choice. Every second point counts as 3
  // times cheaper, and every fourth as 9 times. The nth point of a log counts as n times dearer.
  std::vector<const logs::Log*> log_of(log_points.points().size());
  for (std::size_t index = 0; index < samples.size(); ++index)
    log_of[log_points.point_of(index)] = samples[index].log;
  std::vector<std::pair<double, std::size_t>> queue;
  queue.reserve(log_of.size());
  for (std::size_t point = 0; point < log_of.size(); ++point)
    queue.emplace_back(cost_of(point) / std::pow(3, std::countr_zero(point | 4U)), point);
  std::ranges::sort(queue);
  std::map<const logs::Log*, int> places;
  for (auto& [priority, point] : queue) priority *= ++places[log_of[point]];
  std::ranges::sort(queue);
  std::vector<bool> is_taken(queue.size());
  for (const auto& [priority, point] : queue) {
    if (cost_of(point) > messages) continue;
    // Contention can make a message ten times as costly, and only a run shows that.
    const double cost =
        std::max(cost_of(point), sim::predict_in_process(log_points.points()[point]).work);
    messages -= cost;
    is_taken[point] = true;
  }
  return samples_taken(samples, log_points, is_taken);
}

std::vector<Sample> cheap_samples_by_trial(const Cluster& cluster, const Registry& registry,
                                           std::span<const Sample> samples, double messages,
                                           const sim::Method& method, int workers) {
  const LogPoints log_points(cluster, registry, samples, trial_effort(method));
  const std::vector<sim::Point>& points = log_points.points();
  std::vector<std::pair<double, std::size_t>> costs;
  sim::parallel_map<double>(
      {points.size(), workers,
       [&](std::size_t point, sim::ProgressCounter& /*progress*/) {
         return sim::predict_in_process(points[point]).work + setup_of_point +
                setup_of_rank * points[point].job.ranks();
       },
       [&](std::size_t point, double cost) { costs.emplace_back(cost, point); }});
  std::ranges::sort(costs);
  std::vector<bool> is_taken(points.size());
  for (const auto& [cost, point] : costs) {
    messages -= cost;
    is_taken[point] = messages >= 0;
  }
  return samples_taken(samples, log_points, is_taken);
}

std::vector<Numbers> Objective::run(const std::vector<Trial>& trials, const Numbers& earlier,
                                    const std::function<void(double)>& on_step) const {
  if (trials.empty()) return {};
  const std::size_t parts =
      (static_cast<std::size_t>(std::max(workers, 1)) + trials.size() - 1) / trials.size();
  std::vector<Numbers> results(trials.size(), Numbers(samples.size()));
  const auto work = [&](std::size_t task, sim::ProgressCounter& /*progress*/) {
    return predict_part(*this, trials[task / parts], task % parts, parts);
  };
  const auto on_result = [&](std::size_t task, const Numbers& seconds) {
    for (std::size_t row = 0; row < seconds.size(); ++row) {
      double& result = results[task / parts][row];
      result = trials[task / parts].scope.covers(*samples[row].row) ? result + seconds[row]
                                                                    : earlier[row];
    }
    if (on_step)
      on_step(static_cast<double>(task + 1) / static_cast<double>(trials.size() * parts));
  };
  sim::parallel_map<Numbers>({trials.size() * parts, workers, work, on_result});
  return results;
}

std::vector<Compared> Objective::compare(std::span<const Sample> others,
                                         const Assignments& assignments) const {
  const Objective of_others{base, registry, {others.begin(), others.end()}, workers, method};
  const Numbers predicted = of_others.run({{assignments}}, {}).front();
  std::vector<Compared> rows;
  rows.reserve(others.size());
  for (const Sample sample : others) rows.push_back({sample, predicted[rows.size()]});
  return rows;
}

std::vector<std::string> Objective::algorithms(std::span<const Sample> others,
                                               const Assignments& assignments) const {
  const Cluster cluster(with_assignments(base, assignments));
  const LogPoints log_points(cluster, registry, others, trial_effort(method));
  std::vector<std::string> names;
  names.reserve(others.size());
  for (std::size_t index = 0; index < others.size(); ++index)
    names.push_back(log_points.points()[log_points.point_of(index)].variant.name());
  return names;
}

}  // namespace collsim::studies
