#include "cli/sim_report.hpp"

#include "algorithms/core/operations.hpp"
#include "cli/terminal.hpp"

namespace collsim::cli {
namespace {

std::optional<double> gigabytes_per_second(const Job& job, const sim::Prediction& prediction,
                                           double factor) {
  if (job.operation == Operation::barrier || prediction.seconds == 0) return std::nullopt;
  return factor * static_cast<double>(job.bytes()) / prediction.seconds / 1e9;
}

Value value_of(std::optional<double> number) { return number ? Value(*number) : Value(); }
std::string text_of(std::optional<double> number) {
  return number ? fmt::format("{:.2f}", *number) : "-";
}

std::string meaning_of_time(const sim::Point& point) {
  const Operation operation = point.job.operation;
  std::string_view unit = "one call";
  if (operation == Operation::pingpong) unit = "half a round trip";
  if (operation == Operation::bandwidth) unit = "one message of 64 in flight";
  switch (point.timing) {
    case sim::Timing::mean:
      return fmt::format("{}, as the mean over ranks", unit);
    case sim::Timing::queued:
      return fmt::format("{}, over {} calls back to back", unit, point.calls());
    default:
      return fmt::format("{}, on the slowest rank", unit);
  }
}

std::string heading(const sim::Point& point) {
  const Job& job = point.job;
  const OperationTraits& traits = traits_of(job.operation);
  std::string text = fmt::format("# {} on {}: {}, {}", traits.name,
                                 printable(point.machine->cluster().system().name),
                                 counted(static_cast<std::size_t>(job.nodes), "node"),
                                 counted(static_cast<std::size_t>(job.ranks()), "rank"));
  if (point.cyclic) text += " placed cyclically";
  if (point.machine->shape().shuffle_seed) text += " placed at random";
  text += fmt::format(", {} memory", job.memory == Memory::gpu ? "GPU" : "host");
  if (job.operation != Operation::barrier) text += fmt::format(", {}", name_of(job.datatype));
  if (traits.reduces) text += fmt::format(" {}", name_of(job.op));
  if (traits.rooted) text += fmt::format(", root {}", job.root);
  if (job.in_place) text += ", in place";
  return fmt::format("{}\n# Predicted time of {}\n", text, meaning_of_time(point));
}

}  // namespace

const Names& timing_names() {
  static const Names names{"slowest", "mean", "queued"};
  return names;
}

SimReport::SimReport(Format format, const std::vector<sim::Point>& points)
    : format_(format), writer_(format) {
  for (const sim::Point& point : points)
    algorithm_width_ = std::max(algorithm_width_, point.variant.name().size());
}

void SimReport::print_line(std::string_view size, std::string_view algorithm, std::string_view time,
                           std::string_view algbw, std::string_view busbw) const {
  emit(fmt::format("{:>12}  {:<{}} {:>12} {:>13} {:>13}\n", size, algorithm, algorithm_width_, time,
                   algbw, busbw));
}

void SimReport::add(const sim::Point& point, const sim::Prediction& prediction) {
  const Job& job = point.job;
  const double time_us = prediction.seconds * 1e6;
  const std::optional<double> algbw = gigabytes_per_second(job, prediction, 1);
  const std::optional<double> busbw = gigabytes_per_second(job, prediction, bus_factor(job));
  if (format_ == Format::table) {
    if (point.machine != machine_) {
      emit((std::exchange(machine_, point.machine) != nullptr ? "\n" : "") + heading(point));
      print_line("size", "algorithm", "time (us)", "algbw (GB/s)", "busbw (GB/s)");
    }
    print_line(format_size(job.bytes()), point.variant.name(),
               fmt::format("{:.{}f}", time_us, time_us < 1 ? 3 : 2), text_of(algbw),
               text_of(busbw));
    return;
  }
  writer_.add({{"operation", std::string(name_of(job.operation))},
               {"library", {}},
               {"algorithm", point.variant.name()},
               {"nodes", job.nodes},
               {"ranks", job.ranks()},
               {"memory", std::string(name_of(job.memory))},
               {"timing", std::string(timing_names().at(static_cast<std::size_t>(point.timing)))},
               {"bytes", job.bytes()},
               {"time_us", time_us},
               {"algbw_GBps", value_of(algbw)},
               {"busbw_GBps", value_of(busbw)},
               {"messages", prediction.messages},
               {"payload_bytes", prediction.payload_bytes},
               {"system", point.machine->cluster().system().name},
               {"transport", "rc"}});
}

}  // namespace collsim::cli
