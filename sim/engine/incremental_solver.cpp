#include "sim/engine/incremental_solver.hpp"

#include <algorithm>
#include <cmath>

namespace collsim::sim {

// Exact sharing is costly once it has computed this many rates in all, beyond so many for each
// flow.
constexpr std::uint64_t affordable_rates = 300'000;
constexpr std::uint64_t affordable_rates_per_flow = 20;

void IncrementalSolver::update_rates() {
  attach_started();
  if (ends_.now() >= next_solve_ || changed_.size() >= starts_until_solve_) {
    solve({ends_.now()});
  } else {
    defer_solve();
  }
  if (next_solve_ > ends_.now() && solve_timer_.next == nullptr && !is_settled())
    ends_.schedule(solve_timer_, next_solve_);
  if (batching_ == Batching::when_costly && !defers_solves_ &&
      rates_computed_ > affordable_rates + affordable_rates_per_flow * flows_started_)
    begin_batching();
}

void IncrementalSolver::begin_batching() {
  defers_solves_ = true;
  for (const Link& link : links_) {
    for (const LinkUse* at = link.first; at != nullptr; at = at->next) {
      if (at != at->flow->links.data()) continue;
      at->flow->index = static_cast<std::uint32_t>(all_flows_.size());
      all_flows_.push_back(at->flow);
    }
  }
}

void IncrementalSolver::defer_solve() {
  now_ = {ends_.now()};
  starts_until_solve_ -= changed_.size();
  for (Flow* flow : changed_) {
    flow->is_queued = false;
    set_rate(*flow, interim_rate(*flow));
  }
  changed_.clear();
}

// The next solve is due when a given share of the flows just solved should have ended.
void IncrementalSolver::schedule_next_solve() {
  EventQueue::cancel(solve_timer_);
  double ends_per_second = 0;
  std::size_t flows = 0;
  for (const Flow* flow : changed_) {
    const std::uint32_t members = std::max(1U, flow->members);
    flows += members;
    ends_per_second += members * flow->rate / flow->bytes;
  }
  const bool is_batching = rate_tolerance_ == tolerance_in_batch && ends_per_second > 0;
  has_batched_ |= is_batching;
  starts_until_solve_ = is_batching ? flows / 2 : 0;
  next_solve_ = now_.tick;
  if (is_batching)
    next_solve_ += from_seconds(share_ending_ * static_cast<double>(flows) / ends_per_second);
}

void IncrementalSolver::add(Flow& flow, Bytes bytes) {
  if (std::exchange(flow.has_inherited_rate, false)) return;
  flow.bytes = bytes == endless ? infinity : static_cast<double>(bytes);
  flow.rate = 0;
  started_.push_back(&flow);
}

// New flows are attached together, so that their links can be prefetched.
void IncrementalSolver::attach_started() {
  for (std::size_t at = 0; at < started_.size(); ++at) {
    prefetch_links(started_, at);
    if (defers_solves_ && should_bundle(*started_[at])) {
      add_to_bundle(*started_[at]);
    } else {
      attach(*started_[at]);
    }
  }
  started_.clear();
}

// Flows that end within one tick are removed in the order of their exact ends, since each removal
// may speed the others up.
void IncrementalSolver::collect(std::vector<Flow*>& ended) {
  while (ends_.next_time() == ends_.now()) {
    std::size_t kept = ended.size();
    FlowSolver::collect(ended);
    const std::span due = std::span(ended).subspan(kept);
    const ExactTime first =
        std::ranges::max(due, {}, [](const Flow* flow) { return flow->end.early; })->end;
    for (std::size_t at = 0; at < due.size(); ++at) {
      prefetch_links(due, at);
      Flow* flow = due[at];
      if (flow->end.early < first.early - ExactTime::slack) {
        ends_.schedule(*flow, first.tick);
      } else if (flow->members > 0) {
        end_first_members(static_cast<FlowBundle&>(*flow));
      } else {
        if (!pass_to_successor(*flow)) detach(*flow);
        ended[kept++] = flow;
      }
    }
    ended.resize(kept);
    ended.insert(ended.end(), ended_members_.begin(), ended_members_.end());
    ended_members_.clear();
    if (first.tick >= next_solve_) solve(first);
  }
}

void IncrementalSolver::prefetch_links(std::span<Flow* const> flows, std::size_t at) const {
  if (at + 3 * lookahead >= flows.size()) return;
  detail::prefetch(flows[at + 3 * lookahead], sizeof(Flow));
  detail::prefetch(flows[at + 2 * lookahead]->links.data(), 4 * sizeof(LinkUse));
  for (const LinkUse& use : flows[at + lookahead]->links)
    detail::prefetch(&links_[number(use.link)]);
}

bool IncrementalSolver::pass_to_successor(Flow& flow) {
  const auto [successor, bytes] = flow.successor();
  const double seconds = static_cast<double>(bytes) / flow.rate;
  // A successor shorter than a nanosecond could end before its protocol has called `start` on it.
  if (successor == nullptr || seconds < 1e-9) return false;
  std::swap(successor->links, flow.links);
  for (LinkUse& use : successor->links) use.flow = successor;
  if (!flow.turns.empty()) on_succession(flow, *successor);
  if (is_listed(*successor)) all_flows_[successor->index = flow.index] = successor;
  successor->has_inherited_rate = true;
  successor->rate = flow.rate;
  successor->bottleneck_link = flow.bottleneck_link;
  successor->ceiling = flow.ceiling;
  successor->bytes = static_cast<double>(bytes);
  successor->end = flow.end.after(seconds);
  ends_.schedule(*successor, successor->end.tick);
  return true;
}

void IncrementalSolver::attach(Flow& flow) {
  if (is_listed(flow)) {
    flow.index = static_cast<std::uint32_t>(all_flows_.size());
    all_flows_.push_back(&flow);
  }
  flow.ceiling = flow.limit.bytes_per_second;
  for (const LinkUse& use : flow.links) {
    Link& link = links_[number(use.link)];
    if (link.capacity == 0) link.capacity = machine_.bandwidth(use.link).bytes_per_second;
    flow.ceiling =
        std::min(flow.ceiling, use.share == 1 ? link.capacity : link.capacity / use.share);
  }
  for (LinkUse& use : flow.links) {
    Link& link = links_[number(use.link)];
    link.demand += flow.ceiling * use.share;
    use.flow = &flow;
    use.next = link.first;
    use.pointed_from = &link.first;
    if (link.first != nullptr) link.first->pointed_from = &use.next;
    link.first = &use;
  }
  if (!flow.turns.empty()) on_attach(flow);
  enqueue(flow);
}

void IncrementalSolver::detach(Flow& flow) {
  if (!flow.turns.empty()) on_detach(flow);
  if (is_listed(flow)) {
    all_flows_[all_flows_.back()->index = flow.index] = all_flows_.back();
    all_flows_.pop_back();
  }
  for (const LinkUse& use : flow.links) {
    Link& link = links_[number(use.link)];
    if (link.is_congested() && !std::exchange(link.is_dirty, true)) dirty_.push_back(&link);
    *use.pointed_from = use.next;
    if (use.next != nullptr) use.next->pointed_from = use.pointed_from;
    link.demand = link.first != nullptr ? link.demand - flow.ceiling * use.share : 0;
  }
}

std::vector<FlowSolver::RemainingFlow> IncrementalSolver::withdraw_if(
    const std::function<bool(const Flow&)>& should_withdraw) {
  attach_started();
  std::vector<Flow*> flows;
  for (const Link& link : links_) {
    for (const LinkUse* at = link.first; at != nullptr; at = at->next) {
      if (at == at->flow->links.data() && should_withdraw(*at->flow)) flows.push_back(at->flow);
    }
  }
  return withdraw(std::move(flows));
}

std::vector<FlowSolver::RemainingFlow> IncrementalSolver::withdraw(std::vector<Flow*> flows) {
  attach_started();
  solve({ends_.now()});
  std::ranges::sort(flows, {}, &Flow::serial);
  std::vector<RemainingFlow> remaining;
  remaining.reserve(flows.size());
  for (Flow* flow : flows) {
    const double left =
        std::max(1.0, std::round(flow->rate * flow->end.seconds_since({ends_.now()})));
    remaining.push_back({flow, flow->bytes == infinity ? endless : static_cast<Bytes>(left)});
    detach(*flow);
    EventQueue::cancel(*flow);
  }
  return remaining;
}

void IncrementalSolver::set_capacity(LinkId link, Bandwidth capacity) {
  attach_started();
  Link& changed = links_[number(link)];
  std::vector<Flow*> flows;
  while (changed.first != nullptr) {
    flows.push_back(changed.first->flow);
    detach(*flows.back());
  }
  changed.capacity = capacity.bytes_per_second;
  on_capacity(link, capacity);
  for (Flow* flow : flows) attach(*flow);
}

void IncrementalSolver::solve(ExactTime now) {
  now_ = now;
  if (changed_.empty() && is_settled()) return;
  compute_rates();
  if (defers_solves_) schedule_next_solve();
  for (Flow* flow : changed_) flow->is_queued = false;
  changed_.clear();
}

void IncrementalSolver::set_rate(Flow& flow, double rate) {
  if (rate <= flow.rate * rate_tolerance_ && flow.rate <= rate * rate_tolerance_) return;
  const double remaining = flow.rate == 0 ? flow.bytes : flow.rate * flow.end.seconds_since(now_);
  flow.rate = rate;
  if (flow.bytes == infinity) return;
  flow.end = now_.after(remaining / rate);
  ends_.schedule(flow, flow.end.tick);
}

}  // namespace collsim::sim
