#include "cli/time_report.hpp"

#include <fmt/core.h>

#include "cli/terminal.hpp"
#include "models/units/units.hpp"

namespace collsim::cli {
namespace {

std::optional<double> gigabytes_per_second(const TimeReport::Row& row, double factor) {
  if (row.job.operation == Operation::barrier || row.seconds == 0) return std::nullopt;
  return factor * static_cast<double>(row.job.bytes()) / row.seconds / 1e9;
}

template <class T>
Value value_of(const std::optional<T>& number) {
  return number ? Value(*number) : Value();
}

std::string text_of(std::optional<double> number) {
  return number ? fmt::format("{:.2f}", *number) : "-";
}

std::string meaning_of_time(Operation operation, Timing timing) {
  std::string_view unit = "one call";
  if (operation == Operation::pingpong) unit = "half a round trip";
  if (operation == Operation::bandwidth) unit = "one message of 64 in flight";
  switch (timing) {
    case Timing::mean:
      return fmt::format("{}, as the mean over ranks", unit);
    case Timing::queued:
      return fmt::format("{}, over {} calls back to back", unit, calls_in(timing));
    default:
      return fmt::format("{}, on the slowest rank", unit);
  }
}

}  // namespace

std::string format_microseconds(double seconds) {
  return fmt::format("{:.{}f}", seconds * 1e6, seconds < 1e-6 ? 3 : 2);
}

std::string TimeReport::heading(const Row& row) const {
  const Job& job = row.job;
  const OperationTraits& traits = traits_of(job.operation);
  std::string text =
      fmt::format("# {} on {}: {}, {}{}, {} memory", traits.name, printable(row.place),
                  counted(static_cast<std::size_t>(row.nodes), "node"),
                  counted(static_cast<std::size_t>(job.ranks()), "rank"), row.detail,
                  job.memory == Memory::gpu ? "GPU" : "host");
  if (job.operation != Operation::barrier) text += fmt::format(", {}", name_of(job.datatype));
  if (traits.reduces) text += fmt::format(" {}", name_of(job.op));
  if (traits.rooted) text += fmt::format(", root {}", job.root);
  if (job.in_place) text += ", in place";
  return fmt::format("{}\n# {} time of {}\n", text, kind_, meaning_of_time(job.operation, timing_));
}

void TimeReport::print(const Row& row) {
  const auto line = [&](std::string_view size, std::string_view algorithm, std::string_view time,
                        std::string_view algbw, std::string_view busbw) {
    return fmt::format("{:>12}  {:<{}} {:>12} {:>13} {:>13}", size, algorithm, algorithm_width_,
                       time, algbw, busbw);
  };
  std::string titles = line("size", "algorithm", "time (us)", "algbw (GB/s)", "busbw (GB/s)");
  std::string cells = line(format_size(row.job.bytes()), row.variant.name(),
                           format_microseconds(row.seconds), text_of(gigabytes_per_second(row, 1)),
                           text_of(gigabytes_per_second(row, bus_factor(row.job))));
  for (const auto& [title, cell] : row.more_columns) {
    titles += fmt::format("  {}", title);
    cells += fmt::format(" {:>{}}", cell, title.size() + 1);
  }
  if (const std::string wanted = heading(row); wanted != heading_) {
    emit(fmt::format("{}{}{}\n", std::exchange(heading_, wanted).empty() ? "" : "\n", wanted,
                     titles));
  }
  emit(cells + '\n');
}

void TimeReport::add(const Row& row) {
  if (format_ == Format::table) {
    print(row);
    return;
  }
  const Job& job = row.job;
  Record record{{"operation", std::string(name_of(job.operation))},
                {"library", {}},
                {"algorithm", row.variant.name()},
                {"nodes", row.nodes},
                {"ranks", job.ranks()},
                {"memory", std::string(name_of(job.memory))},
                {"timing", std::string(timing_names().at(static_cast<std::size_t>(timing_)))},
                {"bytes", job.bytes()},
                {"time_us", row.seconds * 1e6},
                {"algbw_GBps", value_of(gigabytes_per_second(row, 1))},
                {"busbw_GBps", value_of(gigabytes_per_second(row, bus_factor(job)))},
                {"messages", value_of(row.messages)},
                {"payload_bytes", value_of(row.payload_bytes)}};
  record.insert(record.end(), row.more_fields.begin(), row.more_fields.end());
  writer_.add(record);
}

}  // namespace collsim::cli
