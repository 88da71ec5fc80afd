#include "reports/training_report.hpp"

#include <cmath>

#include "reports/shares.hpp"

namespace collsim::reports {
namespace {

// Means over the GPUs, in seconds.
struct StepTimes {
  double computation = 0;
  std::array<double, replay::kinds_of_parallelism> exposed{};
  double idle = 0;
};

StepTimes step_times(const replay::Outcome& outcome) {
  StepTimes times;
  const Time step = outcome.finish();
  const auto share = [&](Time time) {
    return to_seconds(time) / static_cast<double>(outcome.ranks.size());
  };
  for (const replay::RankTimes& rank : outcome.ranks) {
    times.computation += share(rank.computation);
    for (std::size_t kind = 0; kind < times.exposed.size(); ++kind)
      times.exposed.at(kind) += share(rank.exposed_by.at(kind));
    times.idle += share(step - rank.computation - rank.exposed);
  }
  return times;
}

std::string format_tokens(double rate) {
  return rate < 100 ? fmt::format("{:.3g}", rate) : fmt::format("{:.0f}", rate);
}

}  // namespace

Record training_fields(const plan::ReplayedJob& job) {
  const replay::TrainingFigures figures = job.training.value_or(replay::TrainingFigures{});
  const Time step = job.outcome.finish();
  const StepTimes times = step_times(job.outcome);
  const std::optional<double> mfu = figures.mfu(step);
  Record record{{"tokens_per_s", figures.tokens_per_second(step)},
                {"mfu", mfu ? Value(*mfu) : Value()},
                {"memory_bytes", static_cast<std::uint64_t>(std::ceil(figures.memory_bytes))}};
  constexpr std::array names{"exposed_tensor_us", "exposed_context_us", "exposed_expert_us",
                             "exposed_data_us", "exposed_pipeline_us"};
  for (std::size_t kind = 0; kind < names.size(); ++kind)
    record.push_back({names.at(kind), times.exposed.at(kind) * 1e6});
  record.push_back({"bubble_us", figures.pipeline > 1 ? times.idle * 1e6 : 0.0});
  for (Field& field : record) {
    if (!job.training) field.value = {};
  }
  return record;
}

std::string training_summary(const replay::TrainingFigures& figures,
                             const replay::Outcome& outcome) {
  const Time step = outcome.finish();
  const double tokens = figures.tokens_per_second(step);
  std::string text = fmt::format(
      "Layout      tensor {} x context {} x data {} x pipeline {}\nStep        {}\n"
      "Throughput  {} tokens/s, or {} for each GPU\n",
      figures.tensor, figures.context, figures.data, figures.pipeline,
      format_duration(to_seconds(step)), format_tokens(tokens),
      format_tokens(tokens / static_cast<double>(outcome.ranks.size())));
  if (const std::optional<double> mfu = figures.mfu(step))
    text += fmt::format("MFU         {:.1f}% of {:g} Tflop/s\n", 100 * *mfu,
                        figures.peak.per_second / 1e12);
  text += fmt::format(
      "Memory      {:.1f} GiB{} on the fullest GPU\n", figures.memory_bytes / 0x1p30,
      figures.capacity
          ? fmt::format(" of {:.4g} GiB", static_cast<double>(*figures.capacity) / 0x1p30)
          : "");
  if (!outcome.shortcuts.empty()) text += fmt::format("Shortcuts   {}\n", outcome.shortcuts);

  text += "\nWhere a GPU's time goes, on average:\n";
  const StepTimes times = step_times(outcome);
  const auto add_line = [&](const std::string& name, double seconds) {
    if (seconds > 1e-6 * to_seconds(step)) text += share_line(name, 25, seconds, to_seconds(step));
  };
  add_line("computation", times.computation);
  constexpr std::array kinds{"tensor", "context", "expert", "data", "pipeline"};
  for (std::size_t kind = 0; kind < kinds.size(); ++kind)
    add_line(fmt::format("exposed {}-parallel", kinds.at(kind)), times.exposed.at(kind));
  add_line(figures.pipeline > 1 ? "pipeline bubble" : "idle", times.idle);
  return text;
}

}  // namespace collsim::reports
