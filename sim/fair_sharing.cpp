#include "sim/fair_sharing.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace collsim::sim {

constexpr double infinity = std::numeric_limits<double>::infinity();

// A solve over fewer flows is cheap enough for every event.
constexpr std::size_t least_batch = 48;
constexpr double ends_in_batch = 0.08;
constexpr double slack_in_batch = 1.005;
// A change that keeps spreading is then solved over all that it could reach.
constexpr int most_attempts = 8;

void FairSharing::settle() {
  attach_started();
  if (ends_.now() >= next_solve_ || changed_.size() >= starts_left_) {
    solve({ends_.now()});
  } else {
    put_off();
  }
}

void FairSharing::put_off() {
  now_ = {ends_.now()};
  starts_left_ -= changed_.size();
  for (Flow* flow : changed_) {
    double part = 1;
    for (const Crossing& crossing : flow->crossings) {
      Link& link = links_[number(crossing.link)];
      if (!link.is_congested()) continue;
      part = std::min(part, link.capacity / link.demand);
      if (!std::exchange(link.is_dirty, true)) dirty_.push_back(&link);
    }
    flow->is_queued = false;
    set_rate(*flow, flow->ceiling * part);
  }
  changed_.clear();
  if (!dirty_.empty() && alarm_.next == nullptr) ends_.schedule(alarm_, next_solve_);
}

// Of the flows just solved.
void FairSharing::plan_batch() {
  EventQueue::cancel(alarm_);
  double ends_per_second = 0;
  for (const Flow* flow : changed_) ends_per_second += flow->rate / flow->bytes;
  const bool is_dear = slack_ == slack_in_batch && ends_per_second > 0;
  starts_left_ = is_dear ? changed_.size() / 2 : 0;
  next_solve_ = now_.tick;
  if (is_dear)
    next_solve_ +=
        from_seconds(ends_in_batch * static_cast<double>(changed_.size()) / ends_per_second);
}

void FairSharing::add(Flow& flow, Bytes bytes) {
  if (std::exchange(flow.has_inherited, false)) return;
  flow.bytes = bytes == endless ? infinity : static_cast<double>(bytes);
  flow.rate = 0;
  started_.push_back(&flow);
}

// All together, so that their links can be fetched ahead.
void FairSharing::attach_started() {
  for (std::size_t at = 0; at < started_.size(); ++at) {
    prefetch_links(started_, at);
    attach(*started_[at]);
  }
  started_.clear();
}

// The flows of one tick end in their exact order, as each may speed up the rest.
void FairSharing::collect(std::vector<Flow*>& ended) {
  while (ends_.next_time() == ends_.now()) {
    std::size_t kept = ended.size();
    Sharing::collect(ended);
    const std::span due = std::span(ended).subspan(kept);
    const ExactTime first =
        std::ranges::max(due, {}, [](const Flow* flow) { return flow->end.early; })->end;
    for (std::size_t at = 0; at < due.size(); ++at) {
      prefetch_links(due, at);
      Flow* flow = due[at];
      if (flow->end.early < first.early - ExactTime::slack) {
        ends_.schedule(*flow, first.tick);
      } else {
        if (!hand_over(*flow)) detach(*flow);
        ended[kept++] = flow;
      }
    }
    ended.resize(kept);
    if (first.tick >= next_solve_) solve(first);
  }
}

void FairSharing::prefetch_links(std::span<Flow* const> flows, std::size_t at) const {
  if (at + 3 * lookahead >= flows.size()) return;
  detail::prefetch(flows[at + 3 * lookahead], sizeof(Flow));
  detail::prefetch(flows[at + 2 * lookahead]->crossings.data(), 4 * sizeof(Crossing));
  for (const Crossing& crossing : flows[at + lookahead]->crossings)
    detail::prefetch(&links_[number(crossing.link)]);
}

bool FairSharing::hand_over(Flow& flow) {
  const auto [heir, bytes] = flow.heir();
  const double seconds = static_cast<double>(bytes) / flow.rate;
  // It must not end before its owner has heard that it began.
  if (heir == nullptr || seconds < 1e-9) return false;
  std::swap(heir->crossings, flow.crossings);
  for (Crossing& crossing : heir->crossings) crossing.flow = heir;
  if (batches_) under_way_[heir->place = flow.place] = heir;
  heir->has_inherited = true;
  heir->rate = flow.rate;
  heir->holder = flow.holder;
  heir->ceiling = flow.ceiling;
  heir->bytes = static_cast<double>(bytes);
  heir->end = flow.end.after(seconds);
  ends_.schedule(*heir, heir->end.tick);
  return true;
}

void FairSharing::attach(Flow& flow) {
  if (batches_) {
    flow.place = static_cast<std::uint32_t>(under_way_.size());
    under_way_.push_back(&flow);
  }
  flow.ceiling = flow.limit.bytes_per_second;
  for (const Crossing& crossing : flow.crossings) {
    Link& link = links_[number(crossing.link)];
    if (link.capacity == 0) link.capacity = machine_.bandwidth(crossing.link).bytes_per_second;
    flow.ceiling = std::min(flow.ceiling,
                            crossing.share == 1 ? link.capacity : link.capacity / crossing.share);
  }
  for (Crossing& crossing : flow.crossings) {
    Link& link = links_[number(crossing.link)];
    link.demand += flow.ceiling * crossing.share;
    crossing.flow = &flow;
    crossing.next = link.first;
    crossing.pointed_from = &link.first;
    if (link.first != nullptr) link.first->pointed_from = &crossing.next;
    link.first = &crossing;
  }
  enqueue(flow);
}

void FairSharing::detach(Flow& flow) {
  if (batches_ && &flow != &alarm_) {
    under_way_[under_way_.back()->place = flow.place] = under_way_.back();
    under_way_.pop_back();
  }
  for (const Crossing& crossing : flow.crossings) {
    Link& link = links_[number(crossing.link)];
    if (link.is_congested() && !std::exchange(link.is_dirty, true)) dirty_.push_back(&link);
    *crossing.pointed_from = crossing.next;
    if (crossing.next != nullptr) crossing.next->pointed_from = crossing.pointed_from;
    link.demand = link.first != nullptr ? link.demand - flow.ceiling * crossing.share : 0;
  }
}

std::vector<Sharing::Remnant> FairSharing::withdraw_if(
    const std::function<bool(const Flow&)>& is_wanted) {
  attach_started();
  solve({ends_.now()});
  std::vector<Remnant> remnants;
  for (const Link& link : links_) {
    for (const Crossing* at = link.first; at != nullptr; at = at->next) {
      Flow& flow = *at->flow;
      if (at != flow.crossings.data() || !is_wanted(flow)) continue;
      const double left = std::max(1.0, std::round(flow.rate * flow.end.seconds_since(now_)));
      remnants.push_back({&flow, flow.bytes == infinity ? endless : static_cast<Bytes>(left)});
    }
  }
  std::ranges::sort(remnants, {}, [](const Remnant& remnant) { return remnant.flow->serial; });
  for (const Remnant& remnant : remnants) {
    detach(*remnant.flow);
    EventQueue::cancel(*remnant.flow);
  }
  return remnants;
}

void FairSharing::set_capacity(LinkId link, Bandwidth capacity) {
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

void FairSharing::enqueue(Flow& flow) {
  if (!std::exchange(flow.is_queued, true)) changed_.push_back(&flow);
}

void FairSharing::enqueue_flows_of(const Link& link) {
  if (reaches_most_) return;
  for (const Crossing* at = link.first; at != nullptr; at = at->next) enqueue(*at->flow);
}

// Those that a change is sure to reach, or likely to.
void FairSharing::enqueue_neighbours() {
  if (reaches_most_) std::ranges::for_each(under_way_, [this](Flow* flow) { enqueue(*flow); });
  fresh_ = changed_.size();
  for (Link* link : dirty_) {
    link->is_dirty = false;
    if (batches_) {
      enqueue_flows_of(*link);
      continue;
    }
    for (const Crossing* at = link->first; at != nullptr; at = at->next) {
      if (at->flow->holder == at->link) enqueue(*at->flow);
    }
  }
  dirty_.clear();
}

void FairSharing::solve(ExactTime now) {
  now_ = now;
  if (dirty_.empty() && changed_.empty()) return;
  enqueue_neighbours();
  for (int attempt = 1; !try_rates(batches_ || attempt == most_attempts);) ++attempt;
  for (const Claim& claim : settled_) {
    claim.flow->holder = claim.holder;
    set_rate(*claim.flow, claim.bound);
  }
  if (batches_) plan_batch();
  for (Flow* flow : changed_) flow->is_queued = false;
  changed_.clear();
}

bool FairSharing::try_rates(bool frees_all) {
  settled_.clear();
  for (std::size_t index = 0; index < changed_.size(); ++index) {
    prefetch_links(changed_, index);
    gather(*changed_[index], frees_all || index < fresh_);
  }
  if (bottlenecks_.empty()) {
    slack_ = tolerance;
    reaches_most_ = false;
    return true;
  }
  for (Bottleneck& bottleneck : bottlenecks_) {
    if (!bottleneck.is_free) allow_for_fixed_flows(bottleneck);
  }
  rates_found_ += claims_.size();
  slack_ = batches_ && claims_.size() >= least_batch ? slack_in_batch : tolerance;
  reaches_most_ = slack_ == slack_in_batch && 3 * claims_.size() > under_way_.size();
  while (!claims_.empty()) fill();

  const std::size_t freed = changed_.size();
  for (const Bottleneck& bottleneck : bottlenecks_) {
    bottleneck.link->bottleneck = unreached;
    if (!bottleneck.is_free) enqueue_wronged(bottleneck);
  }
  bottlenecks_.clear();
  claimed_.clear();
  return changed_.size() == freed;
}

void FairSharing::gather(Flow& flow, bool frees_neighbours) {
  const auto first = static_cast<std::uint32_t>(claimed_.size());
  for (const Crossing& crossing : flow.crossings) {
    Link& link = links_[number(crossing.link)];
    if (!link.is_congested()) continue;
    if (link.bottleneck == unreached) {
      link.bottleneck = static_cast<std::uint32_t>(bottlenecks_.size());
      bottlenecks_.push_back({.link = &link, .spare = link.capacity, .is_free = frees_neighbours});
      if (frees_neighbours) enqueue_flows_of(link);
    }
    ++bottlenecks_[link.bottleneck].claimants;
    bottlenecks_[link.bottleneck].weight += crossing.share;
    claimed_.push_back({link.bottleneck, crossing.share});
  }
  const auto last = static_cast<std::uint32_t>(claimed_.size());
  if (first == last) {
    flow.holder = Flow::unheld;
    set_rate(flow, flow.ceiling);
  } else {
    claims_.push_back({&flow, flow.ceiling, 0, first, last});
  }
}

void FairSharing::allow_for_fixed_flows(Bottleneck& bottleneck) {
  bottleneck.is_free = true;
  for (const Crossing* at = bottleneck.link->first; at != nullptr; at = at->next) {
    if (at->flow->is_queued) continue;
    bottleneck.is_free = false;
    bottleneck.spare -= at->flow->rate * at->share;
  }
}

// Shares are max-min fair if each flow is at its ceiling, or else on a full link that gives no
// other more. This frees the fixed flows that stand in the way of that.
void FairSharing::enqueue_wronged(const Bottleneck& bottleneck) {
  const bool has_room = bottleneck.spare > bottleneck.link->capacity * (tolerance - 1);
  for (const Crossing* at = bottleneck.link->first; at != nullptr; at = at->next) {
    Flow& flow = *at->flow;
    const bool has_too_much = bottleneck.holds && flow.rate > bottleneck.top_rate * tolerance;
    const bool has_too_little =
        flow.holder == at->link && (has_room || bottleneck.top_rate > flow.rate * tolerance);
    if (has_too_much || has_too_little) enqueue(flow);
  }
}

// One round of progressive filling. Fair rates only grow from round to round, so it can settle
// every local bottleneck at once, not just the narrowest of all.
void FairSharing::fill() {
  bound_claims();
  std::size_t kept = 0;
  for (Claim& claim : claims_) {
    if (!is_final(claim)) {
      claims_[kept++] = claim;
      continue;
    }
    for (std::uint32_t at = claim.first; at < claim.last; ++at) {
      Bottleneck& bottleneck = bottlenecks_[claimed_[at].bottleneck];
      bottleneck.spare -= claim.bound * claimed_[at].share;
      bottleneck.weight -= claimed_[at].share;
      bottleneck.top_rate = std::max(bottleneck.top_rate, claim.bound);
      --bottleneck.claimants;
    }
    settled_.push_back(claim);
  }
  claims_.resize(kept);
}

void FairSharing::bound_claims() {
  for (Bottleneck& bottleneck : bottlenecks_) {
    if (bottleneck.claimants == 0) continue;
    bottleneck.fair_rate = bottleneck.spare / bottleneck.weight;
    bottleneck.least_bound = infinity;
  }
  for (Claim& claim : claims_) {
    claim.bound = claim.ceiling;
    for (std::uint32_t at = claim.first; at < claim.last; ++at) {
      claim.bound = std::min(claim.bound, bottlenecks_[claimed_[at].bottleneck].fair_rate);
    }
    for (std::uint32_t at = claim.first; at < claim.last; ++at) {
      double& least = bottlenecks_[claimed_[at].bottleneck].least_bound;
      least = std::min(least, claim.bound);
    }
  }
}

// At its ceiling, or on a link that holds back every one of its claimants.
bool FairSharing::is_final(Claim& claim) {
  if (claim.bound == claim.ceiling) return true;
  for (std::uint32_t at = claim.first; at < claim.last; ++at) {
    Bottleneck& bottleneck = bottlenecks_[claimed_[at].bottleneck];
    if (bottleneck.fair_rate > bottleneck.least_bound * slack_) continue;
    bottleneck.holds = true;
    claim.holder = static_cast<LinkId>(bottleneck.link - links_.data());
    return true;
  }
  return false;
}

void FairSharing::set_rate(Flow& flow, double rate) {
  if (rate <= flow.rate * slack_ && flow.rate <= rate * slack_) return;
  const double remaining = flow.rate == 0 ? flow.bytes : flow.rate * flow.end.seconds_since(now_);
  flow.rate = rate;
  if (flow.bytes == infinity) return;
  flow.end = now_.after(remaining / rate);
  ends_.schedule(flow, flow.end.tick);
}

}  // namespace collsim::sim
