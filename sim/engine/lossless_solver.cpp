#include "sim/engine/lossless_solver.hpp"

namespace collsim::sim {

// The model is no more accurate than a large batch, so it never takes small ones.
LosslessSolver::LosslessSolver(const Machine& machine, const TurnFinder& finder, Batching batching)
    : IncrementalSolver(machine, batching, large_batch),
      back_pressure_(machine.links(), [&machine, &finder](LinkId link) {
        return BackPressure::LinkFacts{machine.bandwidth(link).bytes_per_second,
                                       finder.stage_of(link)};
      }) {}

void LosslessSolver::on_attach(Flow& flow) {
  flow.source = static_cast<std::uint32_t>(
      back_pressure_.add(flow.turns, flow.limit.bytes_per_second, std::max(1U, flow.members)));
  if (flow.source >= sources_.size()) sources_.resize(flow.source + 1);
  sources_[flow.source] = {&flow};
  ++flows_;
  ++changes_;
}

void LosslessSolver::on_detach(Flow& flow) {
  change_root(sources_[flow.source], Turn::no_link);
  back_pressure_.remove(SourceId{flow.source});
  --flows_;
  ++changes_;
}

void LosslessSolver::on_succession(Flow& ended, Flow& successor) {
  successor.source = ended.source;
  sources_[ended.source].flow = &successor;
}

void LosslessSolver::on_capacity(LinkId link, Bandwidth capacity) {
  back_pressure_.set_capacity(link, capacity.bytes_per_second);
}

double LosslessSolver::interim_rate(const Flow& flow) {
  return flow.turns.empty() ? flow.ceiling : back_pressure_.rate(SourceId{flow.source});
}

// A batch leaves the relaxation unfinished, and the next goes on from there. It gets rounds in
// proportion to what has changed, which keeps the total rate within about 1% of the settled one.
void LosslessSolver::compute_rates() {
  constexpr double exact_tolerance = 1e-3;
  constexpr double batch_tolerance = 1e-2;
  constexpr std::size_t max_rounds = 100;
  constexpr std::size_t min_rounds = 3;
  constexpr std::size_t rounds_for_all_new = 20;
  constexpr std::uint64_t visits_per_rate = 4;  // that cost as much as one of MaxMinSolver's

  for (Link* link : dirty_) link->is_dirty = false;
  dirty_.clear();
  const bool is_batch = defers_solves_ && flows_ >= min_flows_for_batching;
  const std::size_t changes = std::min(std::exchange(changes_, 0), flows_);
  const std::size_t rounds =
      is_batch ? std::max(min_rounds, rounds_for_all_new * changes / flows_) : max_rounds;
  const std::vector<SourceId>& moved =
      back_pressure_.settle(is_batch ? batch_tolerance : exact_tolerance, static_cast<int>(rounds));
  for (const SourceId id : moved) enqueue(*sources_[static_cast<std::size_t>(id)].flow);
  rates_computed_ = back_pressure_.visits() / visits_per_rate;
  const bool defers = is_batch && (changed_.size() >= min_flows_for_batching || !is_settled());
  rate_tolerance_ = defers ? tolerance_in_batch : tolerance;
  for (Flow* flow : changed_) {
    if (victims_ != nullptr && !flow->turns.empty())
      change_root(sources_[flow->source], back_pressure_.root_off_route(SourceId{flow->source}));
    set_rate(*flow, interim_rate(*flow));
  }
}

void LosslessSolver::change_root(Source& source, LinkId root) {
  const double seconds = to_seconds(ends_.now() - std::exchange(source.since, ends_.now()));
  if (const LinkId before = std::exchange(source.root, root); before != Turn::no_link) {
    VictimFlows& flows = (*victims_)[before][{source.flow->from.node, source.flow->to.node}];
    flows.seconds += seconds;
    flows.bytes += seconds * source.flow->rate;
  }
}

}  // namespace collsim::sim
