#include <charconv>
#include <cmath>
#include "reports/commands.hpp"

#include "reports/page.hpp"
#include "reports/shares.hpp"
#include "sim/studies/verdict.hpp"

namespace collsim::reports {
namespace {

using studies::Compared;

std::string summary_of(std::span<const Compared> rows) {
  std::string text = fmt::format("{:<24} {:>7} {:>13} {:>16}\n", "messages", "points",
                                 "median error", "90th percentile");
  for (const auto& [name, spread] : studies::spreads_by_size(rows)) {
    if (spread.points > 0)
      text += fmt::format("{:<24} {:>7} {:>12.1f}% {:>15.1f}%\n", name, spread.points,
                          100 * spread.median, 100 * spread.ninetieth);
  }
  if (!rows.empty() && rows.front().range) {
    const auto inside = std::ranges::count_if(rows, [](const Compared& row) {
      return row.range && row.range->low <= row.sample.row->seconds &&
             row.sample.row->seconds <= row.range->high;
    });
    text += fmt::format("{} of {} are within their range.\n", inside,
                        counted(rows.size(), "measurement"));
  }
  return text;
}

Record record_of(const Compared& row, const sim::Point& point, const std::string& symptom) {
  const logs::Measurement& measured = *row.sample.row;
  const Job& job = point.job;
  Record record{{"operation", std::string(name_of(job.operation))},
                {"library", unless_empty(studies::library_name_in(
                                measured, point.machine->cluster().system()))},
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
                {"symptom", unless_empty(symptom)},
                {"shortcuts", unless_empty(row.shortcuts.in_words())}};
  if (row.range)
    record.insert(record.end(),
                  {{"low_us", row.range->low * 1e6}, {"high_us", row.range->high * 1e6}});
  return record;
}

class Table {
 public:
  explicit Table(Output& output) : output_(output) {}

  void add(const Compared& row, const sim::Point& point, const std::string& symptom) {
    const Job& job = point.job;
    const std::string library =
        studies::library_name_in(*row.sample.row, point.machine->cluster().system());
    const std::string heading =
        fmt::format("# {}: {}{}, {}, {}, {} memory\n", row.sample.log->name, name_of(job.operation),
                    library.empty() ? "" : " under " + library,
                    counted(static_cast<std::size_t>(job.nodes), "node"),
                    counted(static_cast<std::size_t>(job.ranks()), "rank"),
                    job.memory == Memory::gpu ? "GPU" : "host");
    const auto range_cells = [](std::string_view low, std::string_view high) {
      return fmt::format(" {:>12} {:>12}", low, high);
    };
    if (heading != heading_) {
      output_.write(fmt::format("{}{}{:>12} {:>14} {:>15}{} {:>9}   {}\n",
                                std::exchange(heading_, heading).empty() ? "" : "\n", heading,
                                "size", "measured (us)", "predicted (us)",
                                row.range ? range_cells("low (us)", "high (us)") : "", "error",
                                "algorithm"));
    }
    output_.write(fmt::format(
        "{:>12} {:>14} {:>15}{} {:>+8.1f}% {} {}\n", format_size(job.bytes()),
        format_microseconds(row.sample.row->seconds), format_microseconds(row.predicted),
        row.range
            ? range_cells(format_microseconds(row.range->low), format_microseconds(row.range->high))
            : "",
        100 * row.error(), symptom.empty() ? ' ' : '!', point.variant.name()));
    if (!symptom.empty())
      sick_ += fmt::format("{}:{}: {} is {}\n", row.sample.log->name, row.sample.row->line,
                           format_size(job.bytes()), symptom);
  }

  void finish(std::span<const Compared> rows) const {
    if (!sick_.empty())
      output_.write(
          "\n# Marked !, as they are much slower than their neighbours. They still count below.\n" +
          sick_);
    output_.write("\n" + summary_of(rows));
  }

 private:
  Output& output_;
  std::string heading_;
  std::string sick_;
};

}  // namespace

double parse_fail_above(std::string_view text) {
  std::string_view digits = trim(text);
  if (digits.ends_with('%')) digits.remove_suffix(1);
  double percent = -1;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), percent).ptr !=
          digits.data() + digits.size() ||
      !std::isfinite(percent) || percent < 0)
    throw InputError("--fail-above is {}, which is not a percentage such as 10.", in_quotes(text));
  return percent;
}

void run_compare(const studies::LogRequest& request, const CompareOptions& options,
                 Output& output) {
  const studies::LogSet set(request, options.fit ? Diagnostics{} : output.diagnostics());
  Page page(options.report);
  studies::Comparison comparison = studies::compare(set, output.diagnostics());
  if (options.range) studies::add_ranges(set, comparison);
  const std::vector<Compared>& rows = comparison.rows;

  Table table(output);
  std::vector<Record> for_page;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const sim::Point& point = comparison.point_of(index);
    table.add(rows[index], point, comparison.symptoms[index]);
    output.add_row(record_of(rows[index], point, comparison.symptoms[index]));
    const double bus_bytes = bus_factor(point.job) * static_cast<double>(point.job.bytes());
    if (page.is_wanted())
      for_page.emplace_back(output.rows().back())
          .push_back({"busbw_GBps", bus_bytes / rows[index].sample.row->seconds / 1e9});
  }
  output.finish_rows();
  table.finish(rows);
  const std::string verdict = !options.fit && (output.wants_text() || options.report)
                                  ? studies::verdict_on(set, comparison)
                                  : "";
  if (!options.fit) output.write("\n" + verdict);
  page.add_system(set.cluster->system());
  page.add_table("Measurements and predictions", for_page);
  if (options.fit) page.add_table("Fitted values", *options.fit);
  page.set_summary(summary_of(rows) + "\n" + verdict);
  page.write(options.fit ? "validate" : "compare", output);
  if (options.fail_above) studies::require_accuracy(set, comparison, *options.fail_above);
}

}  // namespace collsim::reports
