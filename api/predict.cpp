#include "collsim/predict.hpp"

#include "algorithms/check/check.hpp"
#include "cli/library_flags.hpp"
#include "cli/sim_plan.hpp"
#include "cli/system_flags.hpp"
#include "cli/terminal.hpp"
#include "models/base/errors.hpp"
#include "sim/point/rank_map.hpp"

namespace collsim {
namespace {

cli::SimFlags flags_for(const Question& question) {
  const auto take = [](auto& flag, const std::string& text) {
    if (!text.empty()) flag = text;
  };
  const auto unless_zero = [](int count) { return count == 0 ? "" : std::to_string(count); };
  cli::SimFlags flags;
  flags.operation = question.operation;
  flags.overrides = question.set;
  flags.root = std::to_string(question.root);
  flags.seed = std::to_string(question.seed);
  flags.in_place = question.in_place;
  flags.cold = question.cold;
  if (question.size != 0 || question.counts.empty()) flags.size = std::to_string(question.size);
  take(flags.system, question.system);
  take(flags.nodes, unless_zero(question.nodes));
  take(flags.ranks_per_node, unless_zero(question.ranks_per_node));
  take(flags.algorithm, question.algorithm);
  take(flags.library, question.library);
  take(flags.memory, question.memory);
  take(flags.datatype, question.datatype);
  take(flags.op, question.op);
  take(flags.counts, question.counts);
  take(flags.transport, question.transport);
  take(flags.timing, question.timing);
  take(flags.placement, question.placement);
  return flags;
}

Answer answer(const Question& question) {
  cli::Notebook notebook;
  const cli::SimFlags flags = flags_for(question);
  const Cluster cluster = cli::open_cluster(cli::with_library_settings(flags));
  cli::JobMatrix workload(flags, cluster.system());
  for (const Algorithm& algorithm : question.algorithms) workload.registry().add(algorithm);
  const cli::SimPlan plan(flags, workload, cluster);
  if (plan.points().size() != 1) {
    throw InputError("the question has {} answers. Name one operation, algorithm and transport.",
                     plan.points().size());
  }
  const sim::Point& point = plan.points().front();
  if (workload.catalogue().is_foreign(point.variant))
    checking::verify(point.variant, point.job, sim::RankMap(point).layout());
  const sim::Prediction prediction = sim::predict_in_process(point);
  plan.warn_of_idle_settings(prediction.end);
  return {prediction.seconds,       point.variant.name(),     point.machine->shape().nodes,
          point.job.ranks(),        point.job.bytes(),        prediction.messages,
          prediction.payload_bytes, std::move(notebook.lines)};
}

}  // namespace

Answer predict(const Question& question) {
  try {
    return answer(question);
  } catch (const InputError& error) {
    throw std::invalid_argument(error.what());
  }
}

}  // namespace collsim
