// The installed interface, on top of the typed requests.
#include "collsim/predict.hpp"

#include "sim/plan/plan.hpp"
#include "sim/plan/request_text.hpp"

namespace collsim {
namespace {

plan::CollectiveRequest request_for(const Question& question) {
  plan::CollectiveRequest request{
      .system = {question.system, question.set},
      .job = {.seed = question.seed},
      .algorithms = {.own = question.algorithms},
      .calls = {.operations = plan::parse_operations(question.operation),
                .root = question.root,
                .in_place = question.in_place},
      .options = {.is_cold = question.cold}};
  if (question.nodes != 0) request.job.nodes = {question.nodes};
  if (question.ranks_per_node != 0) request.job.ranks_per_node = question.ranks_per_node;
  if (question.size != 0 || question.counts.empty()) request.calls.sizes = {question.size};
  if (!question.counts.empty()) request.calls.counts = question.counts;
  if (!question.algorithm.empty()) request.algorithms.name = question.algorithm;
  if (!question.library.empty()) request.system.library = plan::parse_library(question.library);
  if (!question.memory.empty()) request.job.memory = plan::parse_memory(question.memory);
  if (!question.datatype.empty()) request.calls.datatype = plan::parse_datatype(question.datatype);
  if (!question.op.empty()) request.calls.op = plan::parse_op(question.op);
  if (!question.timing.empty()) request.calls.timing = plan::parse_timing(question.timing);
  if (!question.transport.empty())
    request.options.transports = plan::parse_transports(question.transport);
  if (!question.placement.empty())
    request.job.placement = plan::parse_placement("--placement", question.placement);
  return request;
}

Answer answer_to(const Question& question) {
  Answer answer;
  const Diagnostics diagnostics{[&](const std::string& text) { answer.warnings.push_back(text); }};
  plan::Plan planned = plan::make_plan(request_for(question), diagnostics);
  if (planned.points.size() != 1)
    throw InputError("the question has {} answers. Name one operation, algorithm and transport.",
                     planned.points.size());
  const sim::Point& point = planned.points.front();
  const auto on_prediction = [&](std::size_t /*index*/, const sim::Prediction& prediction) {
    answer = {prediction.seconds,       point.variant.name(), point.machine->shape().nodes,
              point.job.ranks(),        point.job.bytes(),    prediction.messages,
              prediction.payload_bytes, answer.warnings};
  };
  plan::run(planned, on_prediction, diagnostics);
  return answer;
}

}  // namespace

Answer predict(const Question& question) {
  try {
    return answer_to(question);
  } catch (const InputError& error) {
    throw std::invalid_argument(error.what());
  }
}

}  // namespace collsim
