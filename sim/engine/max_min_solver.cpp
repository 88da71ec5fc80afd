#include "sim/engine/max_min_solver.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace collsim::sim {

constexpr double infinity = std::numeric_limits<double>::infinity();

// With fewer flows than this, solving at every event is cheap enough.
constexpr std::size_t min_flows_for_batching = 48;
// The share of the flows that may end between two solves. The smaller share keeps results within
// about 1% of exact sharing, and the larger within about 3%.
constexpr double share_ending_when_costly = 0.03;
constexpr double share_ending_always = 0.08;
constexpr double tolerance_in_batch = 1.005;
// Exact sharing is costly once it has computed this many rates in all, beyond so many for each
// flow.
constexpr std::uint64_t affordable_rates = 300'000;
constexpr std::uint64_t affordable_rates_per_flow = 20;
// After this many attempts, a solve includes every flow that the change could reach.
constexpr int max_attempts = 8;

void MaxMinSolver::update_rates() {
  attach_started();
  if (ends_.now() >= next_solve_ || changed_.size() >= starts_until_solve_) {
    solve({ends_.now()});
  } else {
    defer_solve();
  }
  if (batching_ == Batching::when_costly && !defers_solves_ &&
      rates_computed_ > affordable_rates + affordable_rates_per_flow * flows_started_)
    begin_batching();
}

void MaxMinSolver::begin_batching() {
  defers_solves_ = true;
  for (const Link& link : links_) {
    for (const LinkUse* at = link.first; at != nullptr; at = at->next) {
      if (at != at->flow->links.data()) continue;
      at->flow->index = static_cast<std::uint32_t>(all_flows_.size());
      all_flows_.push_back(at->flow);
    }
  }
}

void MaxMinSolver::defer_solve() {
  now_ = {ends_.now()};
  starts_until_solve_ -= changed_.size();
  for (Flow* flow : changed_) {
    double part = 1;
    for (const LinkUse& use : flow->links) {
      Link& link = links_[number(use.link)];
      if (!link.is_congested()) continue;
      part = std::min(part, link.capacity / link.demand);
      if (!std::exchange(link.is_dirty, true)) dirty_.push_back(&link);
    }
    flow->is_queued = false;
    set_rate(*flow, flow->ceiling * part);
  }
  changed_.clear();
  if (!dirty_.empty() && solve_timer_.next == nullptr) ends_.schedule(solve_timer_, next_solve_);
}

// The next solve is due when a given share of the flows just solved should have ended.
void MaxMinSolver::schedule_next_solve() {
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
    next_solve_ += from_seconds(
        (batching_ == Batching::always ? share_ending_always : share_ending_when_costly) *
        static_cast<double>(flows) / ends_per_second);
}

void MaxMinSolver::add(Flow& flow, Bytes bytes) {
  if (std::exchange(flow.has_inherited_rate, false)) return;
  flow.bytes = bytes == endless ? infinity : static_cast<double>(bytes);
  flow.rate = 0;
  started_.push_back(&flow);
}

// New flows are attached together, so that their links can be prefetched.
void MaxMinSolver::attach_started() {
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
void MaxMinSolver::collect(std::vector<Flow*>& ended) {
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

void MaxMinSolver::prefetch_links(std::span<Flow* const> flows, std::size_t at) const {
  if (at + 3 * lookahead >= flows.size()) return;
  detail::prefetch(flows[at + 3 * lookahead], sizeof(Flow));
  detail::prefetch(flows[at + 2 * lookahead]->links.data(), 4 * sizeof(LinkUse));
  for (const LinkUse& use : flows[at + lookahead]->links)
    detail::prefetch(&links_[number(use.link)]);
}

bool MaxMinSolver::pass_to_successor(Flow& flow) {
  const auto [successor, bytes] = flow.successor();
  const double seconds = static_cast<double>(bytes) / flow.rate;
  // A successor shorter than a nanosecond could end before its protocol has called `start` on it.
  if (successor == nullptr || seconds < 1e-9) return false;
  std::swap(successor->links, flow.links);
  for (LinkUse& use : successor->links) use.flow = successor;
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

void MaxMinSolver::attach(Flow& flow) {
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
  enqueue(flow);
}

void MaxMinSolver::detach(Flow& flow) {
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

std::vector<FlowSolver::RemainingFlow> MaxMinSolver::withdraw_if(
    const std::function<bool(const Flow&)>& should_withdraw) {
  attach_started();
  solve({ends_.now()});
  std::vector<RemainingFlow> remaining;
  for (const Link& link : links_) {
    for (const LinkUse* at = link.first; at != nullptr; at = at->next) {
      Flow& flow = *at->flow;
      if (at != flow.links.data() || !should_withdraw(flow)) continue;
      const double left = std::max(1.0, std::round(flow.rate * flow.end.seconds_since(now_)));
      remaining.push_back({&flow, flow.bytes == infinity ? endless : static_cast<Bytes>(left)});
    }
  }
  std::ranges::sort(remaining, {}, [](const RemainingFlow& rest) { return rest.flow->serial; });
  for (const RemainingFlow& rest : remaining) {
    detach(*rest.flow);
    EventQueue::cancel(*rest.flow);
  }
  return remaining;
}

void MaxMinSolver::set_capacity(LinkId link, Bandwidth capacity) {
  attach_started();
  Link& changed = links_[number(link)];
  std::vector<Flow*> flows;
  while (changed.first != nullptr) {
    flows.push_back(changed.first->flow);
    detach(*flows.back());
  }
  changed.capacity = capacity.bytes_per_second;
  for (Flow* flow : flows) attach(*flow);
}

void MaxMinSolver::enqueue(Flow& flow) {
  if (!std::exchange(flow.is_queued, true)) changed_.push_back(&flow);
}

void MaxMinSolver::enqueue_flows_of(const Link& link) {
  if (solves_all_flows_) return;
  for (const LinkUse* at = link.first; at != nullptr; at = at->next) enqueue(*at->flow);
}

// Queues the flows whose rates a change is sure or likely to affect.
void MaxMinSolver::enqueue_neighbours() {
  if (solves_all_flows_) std::ranges::for_each(all_flows_, [this](Flow* flow) { enqueue(*flow); });
  new_flows_ = changed_.size();
  for (Link* link : dirty_) {
    link->is_dirty = false;
    if (defers_solves_) {
      enqueue_flows_of(*link);
      continue;
    }
    for (const LinkUse* at = link->first; at != nullptr; at = at->next) {
      if (at->flow->bottleneck_link == at->link) enqueue(*at->flow);
    }
  }
  dirty_.clear();
}

void MaxMinSolver::solve(ExactTime now) {
  now_ = now;
  if (dirty_.empty() && changed_.empty()) return;
  enqueue_neighbours();
  for (int attempt = 1; !try_rates(defers_solves_ || attempt == max_attempts);) ++attempt;
  for (const ActiveFlow& active : settled_) {
    active.flow->bottleneck_link = active.bottleneck_link;
    set_rate(*active.flow, active.bound);
  }
  if (defers_solves_) schedule_next_solve();
  for (Flow* flow : changed_) flow->is_queued = false;
  changed_.clear();
}

bool MaxMinSolver::try_rates(bool includes_all) {
  settled_.clear();
  for (std::size_t index = 0; index < changed_.size(); ++index) {
    prefetch_links(changed_, index);
    activate(*changed_[index], includes_all || index < new_flows_);
  }
  if (bottlenecks_.empty()) {
    rate_tolerance_ = tolerance;
    solves_all_flows_ = false;
    return true;
  }
  for (Bottleneck& bottleneck : bottlenecks_) {
    if (!bottleneck.has_no_fixed_flows) subtract_fixed_flows(bottleneck);
  }
  rates_computed_ += active_.size();
  rate_tolerance_ =
      defers_solves_ && active_.size() >= min_flows_for_batching ? tolerance_in_batch : tolerance;
  solves_all_flows_ =
      rate_tolerance_ == tolerance_in_batch && 3 * active_.size() > all_flows_.size();
  while (!active_.empty()) fill_round();

  const std::size_t queued = changed_.size();
  for (const Bottleneck& bottleneck : bottlenecks_) {
    bottleneck.link->bottleneck_index = no_index;
    if (!bottleneck.has_no_fixed_flows) enqueue_unfair(bottleneck);
  }
  bottlenecks_.clear();
  shares_.clear();
  return changed_.size() == queued;
}

void MaxMinSolver::activate(Flow& flow, bool includes_neighbours) {
  const auto first = static_cast<std::uint32_t>(shares_.size());
  for (const LinkUse& use : flow.links) {
    Link& link = links_[number(use.link)];
    if (!link.is_congested()) continue;
    if (link.bottleneck_index == no_index) {
      link.bottleneck_index = static_cast<std::uint32_t>(bottlenecks_.size());
      bottlenecks_.push_back({.link = &link,
                              .spare_capacity = link.capacity,
                              .has_no_fixed_flows = includes_neighbours});
      if (includes_neighbours) enqueue_flows_of(link);
    }
    ++bottlenecks_[link.bottleneck_index].flow_count;
    bottlenecks_[link.bottleneck_index].weight += use.share;
    shares_.push_back({link.bottleneck_index, use.share});
  }
  const auto last = static_cast<std::uint32_t>(shares_.size());
  if (first == last) {
    flow.bottleneck_link = Flow::no_bottleneck;
    set_rate(flow, flow.ceiling);
  } else {
    active_.push_back({&flow, flow.ceiling, 0, first, last});
  }
}

void MaxMinSolver::subtract_fixed_flows(Bottleneck& bottleneck) {
  bottleneck.has_no_fixed_flows = true;
  for (const LinkUse* at = bottleneck.link->first; at != nullptr; at = at->next) {
    if (at->flow->is_queued) continue;
    bottleneck.has_no_fixed_flows = false;
    bottleneck.spare_capacity -= at->flow->rate * at->share;
  }
}

// Rates are max-min fair if each flow is at its ceiling, or is the fastest flow on some full link.
// This queues the fixed flows that break that rule.
void MaxMinSolver::enqueue_unfair(const Bottleneck& bottleneck) {
  const bool has_room = bottleneck.spare_capacity > bottleneck.link->capacity * (tolerance - 1);
  for (const LinkUse* at = bottleneck.link->first; at != nullptr; at = at->next) {
    Flow& flow = *at->flow;
    const bool has_too_much = bottleneck.is_limiting && flow.rate > bottleneck.max_rate * tolerance;
    const bool has_too_little = flow.bottleneck_link == at->link &&
                                (has_room || bottleneck.max_rate > flow.rate * tolerance);
    if (has_too_much || has_too_little) enqueue(flow);
  }
}

// One round of progressive filling. Fair rates only grow from round to round, so a round can
// settle every local bottleneck at once, and not only the narrowest link of all.
void MaxMinSolver::fill_round() {
  compute_bounds();
  std::size_t kept = 0;
  for (ActiveFlow& active : active_) {
    if (!is_final(active)) {
      active_[kept++] = active;
      continue;
    }
    for (std::uint32_t at = active.first; at < active.last; ++at) {
      Bottleneck& bottleneck = bottlenecks_[shares_[at].bottleneck];
      bottleneck.spare_capacity -= active.bound * shares_[at].share;
      bottleneck.weight -= shares_[at].share;
      bottleneck.max_rate = std::max(bottleneck.max_rate, active.bound);
      --bottleneck.flow_count;
    }
    settled_.push_back(active);
  }
  active_.resize(kept);
}

void MaxMinSolver::compute_bounds() {
  for (Bottleneck& bottleneck : bottlenecks_) {
    if (bottleneck.flow_count == 0) continue;
    bottleneck.fair_rate = bottleneck.spare_capacity / bottleneck.weight;
    bottleneck.min_bound = infinity;
  }
  for (ActiveFlow& active : active_) {
    active.bound = active.ceiling;
    for (std::uint32_t at = active.first; at < active.last; ++at) {
      active.bound = std::min(active.bound, bottlenecks_[shares_[at].bottleneck].fair_rate);
    }
    for (std::uint32_t at = active.first; at < active.last; ++at) {
      double& least = bottlenecks_[shares_[at].bottleneck].min_bound;
      least = std::min(least, active.bound);
    }
  }
}

// A flow's rate is final if it is at its ceiling, or if one of its links is the bottleneck of every
// unsettled flow on that link.
bool MaxMinSolver::is_final(ActiveFlow& active) {
  if (active.bound == active.ceiling) return true;
  for (std::uint32_t at = active.first; at < active.last; ++at) {
    Bottleneck& bottleneck = bottlenecks_[shares_[at].bottleneck];
    if (bottleneck.fair_rate > bottleneck.min_bound * rate_tolerance_) continue;
    bottleneck.is_limiting = true;
    active.bottleneck_link = static_cast<LinkId>(bottleneck.link - links_.data());
    return true;
  }
  return false;
}

void MaxMinSolver::set_rate(Flow& flow, double rate) {
  if (rate <= flow.rate * rate_tolerance_ && flow.rate <= rate * rate_tolerance_) return;
  const double remaining = flow.rate == 0 ? flow.bytes : flow.rate * flow.end.seconds_since(now_);
  flow.rate = rate;
  if (flow.bytes == infinity) return;
  flow.end = now_.after(remaining / rate);
  ends_.schedule(flow, flow.end.tick);
}

}  // namespace collsim::sim
