#include <charconv>
#include <cmath>
#include <numeric>

#include "cli/algorithm_flags.hpp"
#include "cli/log_flags.hpp"
#include "cli/page.hpp"
#include "cli/sim_plan.hpp"
#include "cli/system_flags.hpp"
#include "cli/terminal.hpp"
#include "cli/time_report.hpp"
#include "cli/values.hpp"
#include "sim/studies/comparison.hpp"

namespace collsim::cli {
namespace {

using studies::Compared;

double parse_percent(std::string_view text) {
  std::string_view digits = trim(text);
  if (digits.ends_with('%')) digits.remove_suffix(1);
  double percent = -1;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), percent).ptr !=
          digits.data() + digits.size() ||
      !std::isfinite(percent) || percent < 0)
    throw InputError("--fail-above is {}, which is not a percentage such as 10.", in_quotes(text));
  return percent;
}

std::vector<Compared> predict_all(const studies::LogPoints& log_points,
                                  std::span<const studies::Sample> samples, const Flag& jobs) {
  Bytes memory = 1;
  for (const sim::Point& point : log_points.points())
    memory = std::max(memory, sim::memory_needed(point));
  const double messages =
      std::accumulate(log_points.messages().begin(), log_points.messages().end(), 0.0);
  tell_if_long(messages);
  std::vector<double> seconds;
  ProgressBar bar;
  sim::predict(
      log_points.points(), parse_jobs(jobs, memory),
      [&](std::size_t /*index*/, const sim::Prediction& prediction) {
        seconds.push_back(prediction.seconds);
      },
      [&](std::uint64_t sent) { bar.show(static_cast<double>(sent) / messages); });
  std::vector<Compared> rows;
  rows.reserve(samples.size());
  for (std::size_t index = 0; index < samples.size(); ++index)
    rows.push_back({samples[index], seconds[log_points.point_of(index)]});
  return rows;
}

auto spreads_by_size(std::span<const Compared> rows) {
  constexpr Bytes small = 64 << 10;
  constexpr Bytes large = 64 << 20;
  return std::array{std::pair("small (to 64 KiB)", studies::spread_of(rows, 0, small)),
                    std::pair("middle", studies::spread_of(rows, small + 1, large - 1)),
                    std::pair("large (from 64 MiB)", studies::spread_of(rows, large)),
                    std::pair("all", studies::spread_of(rows))};
}

std::string summary_of(std::span<const Compared> rows) {
  std::string text = fmt::format("{:<24} {:>7} {:>13} {:>16}\n", "messages", "points",
                                 "median error", "90th percentile");
  for (const auto& [name, spread] : spreads_by_size(rows)) {
    if (spread.points > 0)
      text += fmt::format("{:<24} {:>7} {:>12.1f}% {:>15.1f}%\n", name, spread.points,
                          100 * spread.median, 100 * spread.ninetieth);
  }
  return text;
}

Value unless_empty(const std::string& text) { return text.empty() ? Value() : Value(text); }

Record record_of(const Compared& row, const sim::Point& point, const std::string& symptom) {
  const logs::Measurement& measured = *row.sample.row;
  const Job& job = point.job;
  return {
      {"operation", std::string(name_of(job.operation))},
      {"library", unless_empty(studies::library_for(measured, point.machine->cluster().system()))},
      {"algorithm", point.variant.name()},
      {"nodes", job.nodes},
      {"ranks", job.ranks()},
      {"memory", std::string(name_of(job.memory))},
      {"timing", std::string(timing_names().at(static_cast<std::size_t>(point.timing)))},
      {"bytes", job.bytes()},
      {"measured_us", measured.seconds * 1e6},
      {"predicted_us", row.predicted * 1e6},
      {"error", row.error()},
      {"asked", measured.algorithm},
      {"log", row.sample.log->name},
      {"line", measured.line},
      {"symptom", unless_empty(symptom)}};
}

class Table {
 public:
  void add(const Compared& row, const sim::Point& point, const std::string& symptom) {
    const Job& job = point.job;
    const std::string library =
        studies::library_for(*row.sample.row, point.machine->cluster().system());
    const std::string heading =
        fmt::format("# {}: {}{}, {}, {}, {} memory\n", row.sample.log->name, name_of(job.operation),
                    library.empty() ? "" : " under " + library,
                    counted(static_cast<std::size_t>(job.nodes), "node"),
                    counted(static_cast<std::size_t>(job.ranks()), "rank"),
                    job.memory == Memory::gpu ? "GPU" : "host");
    if (heading != heading_) {
      emit(fmt::format("{}{}{:>12} {:>14} {:>15} {:>9}   {}\n",
                       std::exchange(heading_, heading).empty() ? "" : "\n", heading, "size",
                       "measured (us)", "predicted (us)", "error", "algorithm"));
    }
    emit(fmt::format("{:>12} {:>14} {:>15} {:>+8.1f}% {} {}\n", format_size(job.bytes()),
                     format_microseconds(row.sample.row->seconds),
                     format_microseconds(row.predicted), 100 * row.error(),
                     symptom.empty() ? ' ' : '!', point.variant.name()));
    if (!symptom.empty())
      sick_ += fmt::format("{}:{}: {} is {}\n", row.sample.log->name, row.sample.row->line,
                           format_size(job.bytes()), symptom);
  }

  void finish(std::span<const Compared> rows) const {
    if (!sick_.empty())
      emit("\n# Marked !, as they look like a sick cluster. They still count below.\n" + sick_);
    emit("\n" + summary_of(rows));
  }

 private:
  std::string heading_;
  std::string sick_;
};

}  // namespace

int run_compare(const CompareFlags& flags) {
  const Format format = parse_format(flags.format);
  const double max_percent = flags.fail_above ? parse_percent(*flags.fail_above) : HUGE_VAL;
  const sim::Solver solver = parse_solver(flags.sharing);
  const Cluster cluster = open_cluster(flags);
  const Catalogue catalogue(flags);
  Page page(flags.report);
  const std::vector<logs::Log> logs = open_logs(flags, cluster);
  const std::vector<studies::Sample> samples = studies::samples_of(logs);
  const studies::LogPoints log_points(cluster, catalogue.registry, samples, {.solver = solver});
  if (cluster.system().get(param::mpi_name) == "auto" &&
      std::ranges::any_of(
          samples, [](studies::Sample sample) { return sample.row->library == logs::some_mpi; }))
    log("note",
        "OSU and IMB do not name their MPI, so it is taken to be Open MPI. For another, add "
        "@library=NAME or set library.mpi.name.");

  if (!flags.unchecked) vet_plugins(catalogue, log_points.points(), 1);
  const std::vector<Compared> rows = predict_all(log_points, samples, flags.jobs);
  const std::vector<std::string> symptoms = studies::symptoms_of(rows);
  Table table;
  RecordWriter writer(format);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const sim::Point& point = log_points.points()[log_points.point_of(index)];
    if (format == Format::table) table.add(rows[index], point, symptoms[index]);
    writer.add(record_of(rows[index], point, symptoms[index]));
  }
  writer.finish();
  if (format == Format::table) table.finish(rows);
  page.add_system(cluster.system());
  page.add_table("Measurements and predictions", writer.records());
  page.add_closeup({"All points", summary_of(rows)});
  page.write("compare");
  warn_of_unread_keys(cluster);

  for (const logs::Log& log : logs) {
    if (flags.fail_above && log.crash_line != 0)
      throw RunError("{}:{}: a run crashed, so the machine does not pass.", log.name,
                     log.crash_line);
    if (flags.fail_above && log.broken_line != 0)
      throw RunError("{}:{}: a row cannot be read, so the machine does not pass.", log.name,
                     log.broken_line);
  }
  // The median of all points would let the many small sizes outvote a slow cable.
  std::string failures;
  for (const auto& [name, spread] : spreads_by_size(rows)) {
    if (100 * spread.median > max_percent)
      failures += fmt::format("\n  {}: {:.3g}%", name, 100 * spread.median);
  }
  if (!failures.empty())
    throw RunError("the median error is above {:g}% for these messages:{}", max_percent, failures);
  return 0;
}

}  // namespace collsim::cli
