#include <cmath>

#include "cli/library_flags.hpp"
#include "cli/sim_insight.hpp"
#include "cli/system_flags.hpp"
#include "cli/terminal.hpp"
#include "cli/time_report.hpp"
#include "cli/values.hpp"

namespace collsim::cli {
namespace {

bool is_in_pairs(Operation operation) {
  using enum Operation;
  return operation == pingpong || operation == bandwidth || operation == sendrecv ||
         operation == bisection;
}

std::string detail_for(const sim::Point& point) {
  const JobShape& shape = point.machine->shape();
  std::string text = point.cyclic ? " placed cyclically" : "";
  if (shape.is_shuffled) text = " placed at random";
  if (!shape.hosts.empty()) text = " placed by a list";
  if (point.is_cold) text += ", cold";
  if (point.stride_block != 0) text += ", in blocks of " + format_size(point.stride_block);
  return text;
}

TimeReport::Row row_for(const sim::Point& point, const sim::Prediction& prediction,
                        bool shows_transport) {
  const std::string& system = point.machine->cluster().system().name;
  const std::string transport(transport_names().at(static_cast<std::size_t>(point.transport)));
  const sim::Usage& usage = prediction.usage;
  const double mean_rate =
      static_cast<double>(point.job.bytes()) * prediction.mean_per_second / 1e9;
  const bool has_rate = is_in_pairs(point.job.operation) && std::isfinite(mean_rate);
  TimeReport::Row row{point.variant,
                      point.job,
                      system,
                      detail_for(point),
                      prediction.seconds,
                      prediction.messages,
                      prediction.payload_bytes,
                      {{"system", system},
                       {"transport", transport},
                       {"queue_pairs", usage.queue_pairs},
                       {"connection_bytes", usage.connection_bytes},
                       {"cache_misses", usage.cache_misses},
                       {"mean_algbw_GBps", has_rate ? Value(mean_rate) : Value()}}};
  row.overlap = prediction.overlap;
  if (shows_transport) {
    row.more_columns = {{"transport", transport},
                        {"queue pairs", std::to_string(usage.queue_pairs)},
                        {"their memory", format_roughly(usage.connection_bytes)},
                        {"cache misses", std::to_string(usage.cache_misses)}};
  }
  if (point.job.operation == Operation::bisection)
    row.more_columns.emplace_back("mean (GB/s)", has_rate ? fmt::format("{:.2f}", mean_rate) : "-");
  return row;
}

// Such messages cost far more than their number suggests.
void tell_if_crowded(const SimPlan& plan) {
  constexpr double crowd = 2e5;
  for (std::size_t index = 0; index < plan.points().size(); ++index) {
    const sim::Point& point = plan.points()[index];
    if (point.solver == sim::Solver::batched || plan.messages(index) < crowd ||
        !point.variant.involves(&Algorithm::all_at_once))
      continue;
    log("note", fmt::format("{} on {} ranks has {:.2g} messages that slow one another, which may "
                            "take from minutes to hours. --sharing batched is far quicker.",
                            point.variant.title(), point.job.ranks(), plan.messages(index)));
    return;
  }
}

}  // namespace

int run_sim(const SimFlags& flags) {
  const Format format = parse_format(flags.format);
  const Cluster cluster = open_cluster(with_library_settings(flags));
  const JobMatrix workload(flags, cluster.system());
  SimPlan plan(flags, workload, cluster);
  const int jobs = parse_jobs(flags.jobs, plan.memory_per_point());
  if (!flags.unchecked) vet_plugins(workload.catalogue(), plan.points(), jobs);
  plan.count_messages(jobs);
  TraceReports insight(flags, plan, jobs);
  tell_if_long(plan.messages());
  tell_if_crowded(plan);

  TimeReport report({format, workload.timing(), "Predicted", workload.library_name(),
                     plan.points().front().overlap});
  for (const sim::Point& point : plan.points()) report.make_room_for(point.variant);
  const bool shows_transport =
      flags.transport || flags.cold || default_transport(cluster.system()) != Transport::rc ||
      std::ranges::any_of(plan.points(),
                          [](const sim::Point& point) { return point.transport != Transport::rc; });
  ProgressBar bar;
  Time longest{};
  sim::predict(
      plan.points(), jobs,
      [&](std::size_t index, const sim::Prediction& prediction) {
        longest = std::max(longest, prediction.end);
        TimeReport::Row row = row_for(plan.points()[index], prediction, shows_transport);
        row.last_fields = insight.look_at(index, prediction);
        report.add(std::move(row), plan.rivals(index));
      },
      [&](std::uint64_t messages) {
        bar.show(static_cast<double>(messages) / std::max(plan.messages(), 1.0));
      });
  report.finish();
  insight.finish(format, report.records());
  plan.warn_of_idle_settings(longest);
  return 0;
}

}  // namespace collsim::cli
