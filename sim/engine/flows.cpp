#include "sim/engine/flows.hpp"

#include "models/machine/disturbance_params.hpp"

namespace collsim::sim {

Flows::Flows(const Machine& machine, EventQueue& queue, FlowSolver& solver,
             SetBandwidth set_bandwidth)
    : machine_(machine), queue_(queue), solver_(solver), set_bandwidth_(std::move(set_bandwidth)) {
  for (const CableFault& fault : machine.later_faults())
    schedule([this, &fault] { apply(fault); }, fault.time);
  for (const Machine::Epoch& epoch : std::span(machine.epochs()).subspan(1))
    schedule([this] { begin_epoch(); }, epoch.start);
  schedule([this] { start_background(); }, {});
}

void Flows::schedule(std::function<void()> change, Time time) {
  queue_.schedule(changes_.emplace_back(std::move(change), time), time);
}

Time Flows::next_change() const {
  Time next = EventQueue::never;
  for (const ScheduledChange& change : changes_) {
    if (change.is_pending()) next = std::min(next, change.time);
  }
  return next;
}

void Flows::bring_changes_forward(Time skipped) {
  for (ScheduledChange& change : changes_) {
    if (change.is_pending()) queue_.schedule(change, change.time -= skipped);
  }
}

void Flows::fold(Flow& flow, int own_copies) const {
  auto kept = flow.links.begin();
  for (const LinkUse use : flow.links) {
    const auto [link, weight] = classes_[number(use.link)];
    const auto same = std::ranges::find(flow.links.begin(), kept, link, &LinkUse::link);
    if (same == kept) *kept++ = {link, 0};
    same->share += use.share * weight;
  }
  flow.links.erase(kept, flow.links.end());
  for (LinkUse& use : flow.links) use.share /= static_cast<float>(own_copies);
}

// Each node sends to the next in a shuffled ring, on every rail.
void Flows::start_background() {
  const std::span<const NodeId> nodes =
      machine_.other_nodes().empty() ? machine_.nodes() : machine_.other_nodes();
  if (nodes.size() < 2) return;
  const double load = machine_.cluster().system().get(param::background_load).value;
  if (load == 0) return;
  std::vector<NodeId> ring(nodes.begin(), nodes.end());
  shuffle(ring, ~machine_.shape().seed);
  for (std::size_t at = 0; at < ring.size(); ++at) {
    for (int rail = 0; rail < machine_.cluster().rails(); ++rail) {
      Flow& flow = background_.emplace_back();
      flow.from = {.node = ring[at], .rail = static_cast<std::int8_t>(rail)};
      flow.to = {.node = ring[(at + 1) % ring.size()], .rail = flow.from.rail};
      flow.route_kind = RouteKind::fabric_only;
      const Bandwidth alone = route(flow).narrowest();
      if (alone.unlimited()) continue;
      flow.limit = alone * load;
      start(flow, FlowSolver::endless);
    }
  }
}

void Flows::count(const Flow& flow, Bytes bytes, double sign) {
  if (link_bytes_ == nullptr || bytes == FlowSolver::endless) return;
  for (const LinkUse& use : flow.links)
    (*link_bytes_)[number(use.link)] += sign * flow.weight * use.share * static_cast<double>(bytes);
}

bool Flows::crosses_dead_link(const Flow& flow) const {
  return std::ranges::any_of(flow.links,
                             [&](const LinkUse& use) { return dead_links_.contains(use.link); });
}

// Only flows between two nodes have a route that can change.
void Flows::start_with_faults(Flow& flow, Bytes bytes) {
  if (flow.epoch != epoch_ && flow.from.node != flow.to.node) route(flow);
  if (crosses_dead_link(flow)) {
    stalled_.push_back({&flow, bytes});
  } else {
    count(flow, bytes, +1);
    solver_.start(flow, bytes);
  }
}

void Flows::stall_if(const std::function<bool(const Flow&)>& should_stall) {
  for (const FlowSolver::RemainingFlow& rest : solver_.withdraw_if(should_stall)) {
    count(*rest.flow, rest.bytes, -1);
    stalled_.push_back(rest);
  }
}

void Flows::apply(const CableFault& fault) {
  ++changes_applied_;
  for (const std::size_t link : {2 * fault.cable, 2 * fault.cable + 1}) {
    if (fault.is_failure()) {
      dead_links_.insert(static_cast<LinkId>(link));
    } else {
      set_bandwidth_(static_cast<LinkId>(link), fault.rate);
    }
  }
  if (fault.is_failure()) stall_if([this](const Flow& flow) { return crosses_dead_link(flow); });
}

void Flows::begin_epoch() {
  ++changes_applied_;
  ++epoch_;
  stall_if([](const Flow& flow) { return flow.from.node != flow.to.node; });
  for (const auto& [flow, bytes] : std::exchange(stalled_, {})) start_with_faults(*flow, bytes);
}

}  // namespace collsim::sim
