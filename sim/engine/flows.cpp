#include "sim/engine/flows.hpp"

#include "models/machine/disturbance_params.hpp"

namespace collsim::sim {

Flows::Flows(const Machine& machine, EventQueue& queue, FlowSolver& solver,
             SetBandwidth set_bandwidth, TurnFinder* turn_finder)
    : machine_(machine),
      queue_(queue),
      solver_(solver),
      set_bandwidth_(std::move(set_bandwidth)),
      turn_finder_(turn_finder) {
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

// In a folded run, a turn stands for all the inputs by which the flow's copies enter one link.
void Flows::set_turns(Flow& flow, const Route& route) const {
  turn_finder_->find(route, flow.turns);
  for (Turn& turn : flow.turns) {
    turn.share *= static_cast<float>(flow.copies);
    if (classes_.empty()) continue;
    const LinkClass& output = classes_[number(turn.output)];
    if (!turn.is_own()) {
      const TurnClass& turns = turn_classes_->at(turn_name(turn));
      turn.key = turns.key;
      turn.weight *= output.weight / turns.weight;
      turn.input = classes_[number(turn.input)].representative;
    }
    turn.output = output.representative;
    turn.share *= output.weight;
  }
}

// A switch that reduces or replicates has buffers of its own for that.
void Flows::set_tree(Flow& flow, const Route& route, int own_copies) const {
  flow.set_route(route);
  if (!classes_.empty()) fold(flow, own_copies);
  if (turn_finder_ == nullptr) return;
  flow.turns.clear();
  for (const LinkUse& use : flow.links) flow.turns.push_back({Turn::no_link, use.link, use.share});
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
      flow.route_spec.kind = RouteKind::fabric_only;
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

bool Flows::may_detour(const Flow& flow) const {
  return flow.route_spec.may_detour && std::ranges::any_of(flow.links, [&](const LinkUse& use) {
           return machine_.joins_switches(use.link);
         });
}

// Only flows between two nodes have a route that can change.
void Flows::start_on_present_routes(Flow& flow, Bytes bytes) {
  if (flow.epoch != epoch_ && flow.from.node != flow.to.node) route(flow);
  if (!may_detour(flow)) {
    start_or_stall(flow, bytes);
    return;
  }
  if (!detours_) {
    detours_.emplace(machine_);
    for (Flow& other : background_) detours_->add_fixed(other);
  }
  detours_->add(flow, bytes);
}

void Flows::start_detours() {
  if (!detours_) return;
  Detours& detours = *detours_;
  if (std::vector<Flow*> outdated = detours.take_outdated(); !outdated.empty()) {
    for (const auto& [flow, bytes] : solver_.withdraw(std::move(outdated))) {
      count(*flow, bytes, -1);
      detours.remove(*flow);
      route(*flow);
      detours.add(*flow, bytes);
    }
  }
  for (const auto& [flow, bytes] : detours.decide(*machine_.epochs()[epoch_].router))
    start_or_stall(*flow, bytes);
}

void Flows::start_or_stall(Flow& flow, Bytes bytes) {
  if (crosses_dead_link(flow)) {
    end(flow);
    stalled_.push_back({&flow, bytes});
  } else {
    count(flow, bytes, +1);
    solver_.start(flow, bytes);
  }
}

void Flows::stall_if(const std::function<bool(const Flow&)>& should_stall) {
  end_instant();
  for (const FlowSolver::RemainingFlow& rest : solver_.withdraw_if(should_stall)) {
    count(*rest.flow, rest.bytes, -1);
    end(*rest.flow);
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
  end_instant();
  ++epoch_;
  stall_if([](const Flow& flow) { return flow.from.node != flow.to.node; });
  for (const auto& [flow, bytes] : std::exchange(stalled_, {}))
    start_on_present_routes(*flow, bytes);
}

}  // namespace collsim::sim
