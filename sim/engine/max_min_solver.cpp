#include "sim/engine/max_min_solver.hpp"

#include <algorithm>
#include <cmath>

namespace collsim::sim {

// After this many attempts, a solve includes every flow that the change could reach.
constexpr int max_attempts = 8;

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

void MaxMinSolver::compute_rates() {
  enqueue_neighbours();
  for (int attempt = 1; !try_rates(defers_solves_ || attempt == max_attempts);) ++attempt;
  for (const ActiveFlow& active : settled_) {
    active.flow->bottleneck_link = active.bottleneck_link;
    set_rate(*active.flow, active.bound);
  }
}

// A proportional share of its links.
double MaxMinSolver::interim_rate(const Flow& flow) {
  double part = 1;
  for (const LinkUse& use : flow.links) {
    Link& link = links_[number(use.link)];
    if (!link.is_congested()) continue;
    part = std::min(part, link.capacity / link.demand);
    if (!std::exchange(link.is_dirty, true)) dirty_.push_back(&link);
  }
  return flow.ceiling * part;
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

}  // namespace collsim::sim
