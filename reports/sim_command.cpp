#include <cmath>
#include "models/machine/library_params.hpp"
#include "reports/commands.hpp"
#include "reports/time_report.hpp"
#include "reports/trace_reports.hpp"
#include "sim/plan/range.hpp"

namespace collsim::reports {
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
  // Only NCCL's choices have channels.
  if (point.library_traits.names.channels > 0) {
    const std::string_view buffers = point.machine->cluster().system().get(param::nccl_buffers);
    if (buffers != "plain") text += fmt::format(", {} buffers", buffers);
  }
  return text;
}

void add_library_names(const ChoiceNames& names, TimeReport::Row& row) {
  const std::string algorithm(names.algorithm);
  const std::string protocol(names.protocol);
  row.last_fields.insert(row.last_fields.end(),
                         {{"library_algorithm", unless_empty(algorithm)},
                          {"protocol", unless_empty(protocol)},
                          {"channels", names.channels > 0 ? Value(names.channels) : Value()}});
  if (names.channels == 0) return;
  row.more_columns.insert(row.more_columns.end(), {{"NCCL algorithm", algorithm},
                                                   {"protocol", protocol},
                                                   {"channels", std::to_string(names.channels)}});
}

void add_range(plan::Range range, TimeReport::Row& row) {
  row.last_fields.insert(row.last_fields.end(),
                         {{"low_us", range.low * 1e6}, {"high_us", range.high * 1e6}});
  row.more_columns.insert(row.more_columns.begin(),
                          {{"   low (us)", format_microseconds(range.low)},
                           {"  high (us)", format_microseconds(range.high)}});
}

TimeReport::Row row_for(const sim::Point& point, const sim::Prediction& prediction,
                        bool shows_transport) {
  const std::string& system = point.machine->cluster().system().name;
  const std::string transport(transport_names().at(static_cast<std::size_t>(point.transport)));
  const sim::NicUsage& usage = prediction.usage;
  const double mean_rate =
      static_cast<double>(point.job.bytes()) * prediction.mean_receive_rate / 1e9;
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
  row.last_fields = {{"shortcuts", unless_empty(prediction.shortcuts.in_words())}};
  if (shows_transport) {
    row.more_columns = {{"transport", transport},
                        {"queue pairs", std::to_string(usage.queue_pairs)},
                        {"their memory", format_roughly(usage.connection_bytes)},
                        {"cache misses", std::to_string(usage.cache_misses)}};
  }
  add_library_names(point.library_traits.names, row);
  if (point.job.operation == Operation::bisection)
    row.more_columns.emplace_back("mean (GB/s)", has_rate ? fmt::format("{:.2f}", mean_rate) : "-");
  return row;
}

}  // namespace

void run_sim(plan::CollectiveRequest request, const SimViews& views, Output& output) {
  plan::SimOptions& options = request.options;
  // A timeline shows every message of every rank.
  if (views.timeline)
    options.method.shortcuts.folding = options.method.shortcuts.steady_state = false;
  plan::Plan planned = plan::make_plan(request, output.diagnostics());
  const std::vector<sim::Point>& points = planned.points;
  TraceReports trace_reports(views, planned);

  TimeReport report({planned.matrix->timing(), "Predicted", planned.matrix->library_name(),
                     points.front().overlap},
                    output);
  for (const sim::Point& point : points) {
    report.make_room_for(point.variant);
    for (const Variant& variant : point.shortlist) report.make_room_for(variant);
  }
  const bool shows_transport = !options.transports.empty() || options.is_cold ||
                               default_transport(planned.cluster->system()) != Transport::rc ||
                               std::ranges::any_of(points, [](const sim::Point& point) {
                                 return point.transport != Transport::rc;
                               });
  std::optional<plan::Ranges> ranges;
  if (views.range) {
    plan::check_message_count(planned.total_messages);
    ranges.emplace(points, planned.workers);
    plan::warn_of_unmeasured_network(points, output.diagnostics());
  }
  bool is_approximate = false;
  const auto add_row = [&](std::size_t index, const sim::Prediction& prediction) {
    is_approximate |= prediction.shortcuts.are_approximate();
    TimeReport::Row row = row_for(points[index], prediction, shows_transport);
    if (ranges) add_range(ranges->around(index, prediction.seconds), row);
    const Record explained = trace_reports.add(index, prediction);
    row.last_fields.insert(row.last_fields.begin(), explained.begin(), explained.end());
    report.add(std::move(row), planned.rivals[index]);
  };
  plan::run(planned, add_row, output.diagnostics());
  report.finish();
  trace_reports.finish(output);
  if (is_approximate && output.wants_text())
    output.diagnostics().note(
        "shortcuts were taken, which seldom change a time by more than 2%. --exact turns them "
        "off.");
}

}  // namespace collsim::reports
