#include "reports/time_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/base/units.hpp"

namespace collsim::reports {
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

std::string meaning_of_progress(const Overlap& overlap) {
  if (overlap.progress == ProgressMode::calls)
    return counted(static_cast<std::size_t>(overlap.tests), "test");
  return overlap.progress == ProgressMode::thread ? "progress by a thread"
                                                  : "progress by the adapter";
}

// By OSU's definition.
std::optional<double> overlap_percent(const TimeReport::Row& row) {
  if (row.seconds == 0) return std::nullopt;
  const double hidden =
      100 - 100 * (row.overlap.overall_seconds - row.overlap.compute_seconds) / row.seconds;
  return std::clamp(std::round(hidden * 1e3) / 1e3, 0.0, 100.0);
}

// What else a time depends on.
Value conditions_of(const TimeReport::Row& row) {
  std::string text = row.detail;
  if (row.job.in_place) text += ", in place";
  if (row.job.counts) text += ", in uneven blocks";
  if (row.job.routing) {
    const RoutingSpec& spec = row.job.routing->spec();
    text += fmt::format(", {}, {}", counted(static_cast<std::size_t>(spec.tokens), "token"),
                        describe(spec));
  }
  text.erase(0, text.find_first_not_of(", "));
  return unless_empty(text);
}

}  // namespace

std::string TimeReport::heading(const Row& row) const {
  const Job& job = row.job;
  const OperationTraits& traits = traits_of(job.operation);
  std::string text =
      fmt::format("# {} on {}: {}, {}{}, {} memory", traits.name, printable(row.place),
                  counted(static_cast<std::size_t>(row.job.nodes), "node"),
                  counted(static_cast<std::size_t>(job.ranks()), "rank"), row.detail,
                  job.memory == Memory::gpu ? "GPU" : "host");
  if (job.operation != Operation::barrier) text += fmt::format(", {}", name_of(job.datatype));
  if (traits.reduces) text += fmt::format(" {}", name_of(job.op));
  if (traits.rooted) text += fmt::format(", root {}", job.root);
  if (job.in_place) text += ", in place";
  if (job.routing) text += ", " + describe(job.routing->spec());
  if (!style_.library.empty()) text += fmt::format(", under {}", style_.library);
  if (!row.adapters.empty()) text += "\n# Adapters: " + row.adapters;
  text +=
      fmt::format("\n# {} time of {}", style_.kind, meaning_of_time(job.operation, style_.timing));
  if (style_.overlap.in_flight > 1)
    text += fmt::format("; {} are in flight, and share the time", style_.overlap.in_flight);
  if (row.place_among_rivals) text += "; * marks the fastest";
  if (style_.overlap.computes)
    text += fmt::format("\n# Overall: with as long a computation between start and wait, and {}",
                        meaning_of_progress(style_.overlap));
  return text + '\n';
}

void TimeReport::print(const Row& row) {
  const auto line = [&](std::string_view size, char mark, std::string_view algorithm,
                        std::string_view time, std::string_view algbw, std::string_view busbw) {
    return fmt::format("{:>12} {}{:<{}} {:>12} {:>13} {:>13}", size, mark, algorithm,
                       algorithm_width_, time, algbw, busbw);
  };
  std::string titles = line("size", ' ', "algorithm", "time (us)", "algbw (GB/s)", "busbw (GB/s)");
  std::string cells = line(format_size(row.job.bytes()), row.place_among_rivals == 1 ? '*' : ' ',
                           row.variant.name(), format_microseconds(row.seconds),
                           text_of(gigabytes_per_second(row, 1)),
                           text_of(gigabytes_per_second(row, bus_factor(row.job))));
  auto columns = row.more_columns;
  if (row.job.routing)
    columns.emplace(columns.begin(), "tokens", std::to_string(row.job.routing->spec().tokens));
  if (style_.overlap.computes)
    columns.insert(columns.begin(),
                   {{"overall (us)", format_microseconds(row.overlap.overall_seconds)},
                    {"overlap (%)", text_of(overlap_percent(row))}});
  for (const auto& [title, cell] : columns) {
    titles += fmt::format("  {}", title);
    cells += fmt::format(" {:>{}}", cell, title.size() + 1);
  }
  if (const std::string wanted = heading(row); wanted != heading_) {
    output_.write(fmt::format("{}{}{}\n", std::exchange(heading_, wanted).empty() ? "" : "\n",
                              wanted, titles));
  }
  output_.write(cells + '\n');
}

void TimeReport::add(Row row, std::size_t rivals) {
  if (rivals > 0) rivals_ = rivals;
  held_.push_back(std::move(row));
  if (held_.size() < rivals_) return;
  if (std::exchange(rivals_, 0) > 0 && !held_.back().is_wrong) {
    const auto time_of = [this](const Row& each) {
      return style_.overlap.computes ? each.overlap.overall_seconds : each.seconds;
    };
    std::ranges::stable_sort(held_, {}, time_of);
    for (Row& each : held_)
      each.place_among_rivals =
          std::ranges::lower_bound(held_, time_of(each), {}, time_of) - held_.begin() + 1;
  }
  for (const Row& each : std::exchange(held_, {})) write(each);
}

// A run that fails leaves its last rivals unranked.
void TimeReport::finish() {
  for (const Row& each : std::exchange(held_, {})) write(each);
  output_.finish_rows();
}

void TimeReport::write(const Row& row) {
  if (output_.wants_text()) print(row);
  const Job& job = row.job;
  Record record{{"operation", std::string(name_of(job.operation))},
                {"library", style_.library.empty() ? Value() : Value(std::string(style_.library))},
                {"algorithm", row.variant.name()},
                {"nodes", row.job.nodes},
                {"ranks", job.ranks()},
                {"memory", std::string(name_of(job.memory))},
                {"timing", std::string(timing_names().at(static_cast<std::size_t>(style_.timing)))},
                {"bytes", job.bytes()},
                {"time_us", row.seconds * 1e6},
                {"algbw_GBps", value_of(gigabytes_per_second(row, 1))},
                {"busbw_GBps", value_of(gigabytes_per_second(row, bus_factor(job)))},
                {"messages", value_of(row.messages)},
                {"payload_bytes", value_of(row.payload_bytes)}};
  record.insert(record.end(), row.more_fields.begin(), row.more_fields.end());
  const auto if_computes = [this](const Value& value) {
    return style_.overlap.computes ? value : Value();
  };
  record.insert(record.end(),
                {{"place", value_of(row.place_among_rivals)},
                 {"winner", row.place_among_rivals ? Value(row.place_among_rivals == 1) : Value()},
                 {"overall_us", if_computes(row.overlap.overall_seconds * 1e6)},
                 {"compute_us", if_computes(row.overlap.compute_seconds * 1e6)},
                 {"overlap_percent", if_computes(value_of(overlap_percent(row)))},
                 {"root", traits_of(job.operation).rooted ? Value(job.root) : Value()},
                 {"in_flight", style_.overlap.in_flight},
                 {"conditions", conditions_of(row)}});
  record.insert(record.end(), row.last_fields.begin(), row.last_fields.end());
  output_.add_row(record);
}

}  // namespace collsim::reports
