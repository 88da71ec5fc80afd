#include "traces/formats/goal_export.hpp"

#include <fmt/format.h>

namespace collsim::replay {
namespace {

void write_block(int rank, const RankGraph& graph, std::string& text) {
  const auto out = std::back_inserter(text);
  fmt::format_to(out, "\nrank {} {{\n", rank);
  const std::vector<TraceOp>& steps = graph.steps();
  for (Step step = 0; step < steps.size(); ++step) {
    const TraceOp& op = steps[step];
    if (op.kind == TraceOp::compute) {
      fmt::format_to(out, "l{}: calc {}\n", step + 1, op.amount / 1000);
    } else {
      const bool is_send = op.kind == TraceOp::send;
      fmt::format_to(out, "l{}: {} {}b {} {} tag {}\n", step + 1, is_send ? "send" : "recv",
                     op.amount, is_send ? "to" : "from", op.peer, op.tag);
    }
  }
  for (Step step = 0; step < steps.size(); ++step) {
    for (const StepEvent dependent : graph.dependents(step))
      fmt::format_to(out, "l{} {}requires l{}\n", dependent.step() + 1,
                     dependent.is_start() ? "i" : "", step + 1);
  }
  text += "}\n";
}

}  // namespace

std::string write_goal(const Graph& graph) {
  std::string text = fmt::format("num_ranks {}\n", graph.ranks.size());
  for (int rank = 0; const auto& block : graph.ranks) write_block(rank++, *block, text);
  return text;
}

}  // namespace collsim::replay
