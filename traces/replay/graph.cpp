#include "traces/replay/graph.hpp"

#include <algorithm>
#include <numeric>
#include <queue>

#include "models/base/errors.hpp"

namespace collsim::replay {

Group whole_group(std::string name, int ranks) {
  Group group{std::move(name), std::vector<int>(static_cast<std::size_t>(ranks))};
  std::iota(group.members.begin(), group.members.end(), 0);
  return group;
}

std::string Origin::cite(std::uint32_t position) const {
  if (position == 0) return printable(file);
  return fmt::format("{}{}{}", printable(file), unit == Unit::line ? ":" : ", record ", position);
}

RankGraph::RankGraph(int rank, Origin origin, std::vector<TraceOp> steps,
                     std::vector<Dependency> order)
    : origin_(std::move(origin)), steps_(std::move(steps)), firsts_(steps_.size() + 2) {
  if (steps_.size() > max_steps || order.size() > UINT32_MAX) {
    throw InputError("{}: rank {} passes the limit of {} operations.", origin_.cite(0), rank,
                     max_steps);
  }
  steps_.shrink_to_fit();
  has_streams_ = std::ranges::any_of(steps_, [](const TraceOp& step) { return step.stream != 0; });
  bool is_in_order = true;
  for (const auto& [later, earlier] : order) {
    ++firsts_[earlier.step() + 2];
    is_in_order &= earlier.step() < later;
  }
  std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
  if (!std::ranges::is_sorted(order, {}, &Dependency::later))
    std::ranges::sort(order, {}, &Dependency::later);
  dependents_.resize(order.size());
  for (const auto& [later, earlier] : order) {
    dependents_[firsts_[earlier.step() + 1]++] =
        earlier.is_start() ? StepEvent::start_of(later) : StepEvent::end_of(later);
  }
  if (is_in_order) return;
  if (const std::vector<Step> ordered = in_order(); ordered.size() < steps_.size())
    throw_cycle(rank, ordered);
}

std::vector<std::uint32_t> RankGraph::wait_counts() const {
  std::vector<std::uint32_t> wait_counts(steps_.size());
  for (const StepEvent dependent : dependents_) ++wait_counts[dependent.step()];
  return wait_counts;
}

std::vector<Step> RankGraph::in_order() const {
  std::vector<std::uint32_t> left = wait_counts();
  std::priority_queue<Step, std::vector<Step>, std::greater<>> ready;
  for (Step step = 0; step < left.size(); ++step) {
    if (left[step] == 0) ready.push(step);
  }
  std::vector<Step> ordered;
  while (!ready.empty()) {
    ordered.push_back(ready.top());
    ready.pop();
    for (const StepEvent dependent : dependents(ordered.back())) {
      if (--left[dependent.step()] == 0) ready.push(dependent.step());
    }
  }
  return ordered;
}

// Every unordered step waits for another unordered step, so following them finds a cycle.
void RankGraph::throw_cycle(int rank, const std::vector<Step>& ordered) const {
  std::vector<bool> is_done(steps_.size());
  for (const Step step : ordered) is_done[step] = true;
  std::vector<Step> awaited(steps_.size());
  Step at = 0;
  for (Step step = 0; step < steps_.size(); ++step) {
    if (is_done[step]) continue;
    at = step;
    for (const StepEvent dependent : dependents(step)) awaited[dependent.step()] = step;
  }
  for (; !is_done[at]; at = awaited[at]) is_done[at] = true;
  std::vector<Step> cycle{at};
  while (awaited[cycle.back()] != at) cycle.push_back(awaited[cycle.back()]);
  std::ranges::rotate(cycle, std::ranges::min_element(cycle));
  std::vector<std::string> places;
  places.reserve(cycle.size());
  for (const Step step : cycle) places.push_back(std::to_string(steps_[step].line));
  const std::string noun = origin_.unit == Origin::Unit::line ? "line" : "record";
  throw InputError(
      "{}: rank {} has a dependency cycle: {}.", origin_.cite(steps_[cycle[0]].line), rank,
      cycle.size() == 1
          ? "this operation waits for itself"
          : fmt::format("each of {}s {} waits for the next, and the last for the first", noun,
                        join_some({places.begin(), places.end()})));
}

std::uint64_t Graph::number_of(const Collective& collective) {
  const auto [entry, is_new] = numbers_.try_emplace(collective, collectives.size());
  if (is_new) collectives.push_back(collective);
  return entry->second;
}

std::set<Graph::Address> Graph::reserved_messages() const {
  const auto is_wild = [](const TraceOp& step) {
    return step.peer == drivers::any_rank || step.tag == drivers::any_tag;
  };
  std::map<Address, std::int64_t> spare;
  for (int rank = 0; const auto& graph : ranks) {
    const bool has_wildcards = std::ranges::any_of(graph->steps(), is_wild);
    for (const TraceOp& step :
         std::span(graph->steps()).first(has_wildcards ? graph->steps().size() : 0)) {
      if (step.kind == TraceOp::receive && !is_wild(step)) --spare[{rank, step.peer, step.tag}];
    }
    ++rank;
  }
  for (int rank = 0; rank < std::ssize(ranks) && !spare.empty(); ++rank) {
    for (const TraceOp& step : ranks[static_cast<std::size_t>(rank)]->steps()) {
      if (step.kind != TraceOp::send) continue;
      if (const auto found = spare.find({step.peer, rank, step.tag}); found != spare.end())
        ++found->second;
    }
  }
  std::set<Address> reserved;
  for (const auto& [address, count] : spare) {
    if (count <= 0) reserved.insert(reserved.end(), address);
  }
  return reserved;
}

std::string Graph::describe(const TraceOp& op) const {
  if (op.kind == TraceOp::collective) {
    const Collective& call = collectives[op.amount];
    const bool has_size = call.operation != Operation::barrier && !traits_of(call.operation).varies;
    return fmt::format(
        "{}{}{}", name_of(call.operation), has_size ? fmt::format(" of {} B", call.bytes) : "",
        traits_of(call.operation).rooted ? fmt::format(" with root {}", call.root) : "");
  }
  const std::string peer =
      op.peer == drivers::any_rank ? "any rank" : fmt::format("rank {}", op.peer);
  const std::string tag = op.tag == drivers::any_tag ? "any tag" : fmt::format("tag {}", op.tag);
  return op.kind == TraceOp::send ? fmt::format("send of {} B to {} with {}", op.amount, peer, tag)
                                  : fmt::format("receive from {} with {}", peer, tag);
}

Workload::Traits Graph::traits() const {
  Traits traits{.ranks = static_cast<int>(ranks.size()), .is_mpi = is_mpi, .flop_rate = flop_rate};
  for (const auto& rank : ranks) {
    traits.has_streams |= rank->has_streams();
    traits.steps += rank->steps().size();
  }
  return traits;
}

TraceOp computation(double flops, FlopRate rate, std::uint32_t line) {
  return {.amount = static_cast<std::uint64_t>(from_seconds(flops / rate.per_second).count()),
          .line = line,
          .kind = TraceOp::compute};
}

}  // namespace collsim::replay
