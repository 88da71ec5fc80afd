#include "sim/engine/back_pressure.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace collsim::sim {
namespace {

// A correction is scaled by a gain, which shrinks when corrections overshoot, and recovers while
// they keep their sign.
constexpr float gain_growth = 1.2F;
constexpr float gain_decay = 0.5F;
constexpr float min_gain = 0.05F;
// Inputs with at least this share of the fastest one's rate are expected to take up spare capacity.
constexpr double near_top = 0.5;
constexpr double load_rounding = 1 + 1e-9;

template <class Items>
std::uint32_t take_index(Items& items, std::vector<std::uint32_t>& free) {
  if (free.empty()) {
    items.emplace_back();
    return static_cast<std::uint32_t>(items.size() - 1);
  }
  const std::uint32_t index = free.back();
  free.pop_back();
  return index;
}

}  // namespace

std::uint32_t BackPressure::port_for(LinkId link) {
  std::uint32_t& index = port_of_link_[number(link)];
  if (index != none) return index;
  const LinkFacts facts = facts_of_(link);
  index = static_cast<std::uint32_t>(ports_.size());
  ports_.push_back({.link = link, .stage = facts.stage, .capacity = facts.capacity});
  if (facts.stage >= dirty_ports_.size()) dirty_ports_.resize(facts.stage + 1);
  return index;
}

std::uint32_t BackPressure::queue_for(const Turn& turn, std::uint32_t source, double copies) {
  const std::uint32_t from = turn.is_own() ? none : port_for(turn.input);
  const std::uint32_t to = port_for(turn.output);
  if (from != none) {
    for (const std::uint32_t known : ports_[from].outputs) {
      if (queues_[known].to == to && queues_[known].key == turn.key) return known;
    }
  }
  const std::uint32_t index = take_index(queues_, free_queues_);
  Queue& queue = queues_[index] = {.from = from,
                                   .to = to,
                                   .key = from == none ? source : turn.key,
                                   .weight = from == none ? turn.share * copies : turn.weight};
  queue.index_in_to = static_cast<std::uint32_t>(ports_[to].inputs.size());
  ports_[to].inputs.push_back(index);
  if (from == none) return index;
  queue.index_in_from = static_cast<std::uint32_t>(ports_[from].outputs.size());
  ports_[from].outputs.push_back(index);
  return index;
}

void BackPressure::free_queue(std::uint32_t index) {
  const Queue& queue = queues_[index];
  const auto erase = [&](std::vector<std::uint32_t>& list, std::uint32_t Queue::* position) {
    queues_[list.back()].*position = queue.*position;
    list[queue.*position] = list.back();
    list.pop_back();
  };
  Port& to = ports_[queue.to];
  erase(to.inputs, &Queue::index_in_to);
  if (to.inputs.empty()) {
    to.load = to.demand = 0;
    to.quota = to.allowed = unbounded;
  }
  if (queue.from != none) {
    Port& from = ports_[queue.from];
    erase(from.outputs, &Queue::index_in_from);
    if (from.blocked_by == index) from.blocked_by = none;
  }
  free_queues_.push_back(index);
}

BackPressure::SourceId BackPressure::add(std::span<const Turn> turns, double limit, double copies) {
  const std::uint32_t index = take_index(sources_, free_sources_);
  Source& source = sources_[index];
  source.ceiling = limit;
  source.rate = 0;
  for (const Turn& turn : turns) {
    const std::uint32_t queue = queue_for(turn, index, copies);
    const std::uint32_t port = queues_[queue].to;
    source.uses.push_back({queue, port, turn.share * static_cast<float>(copies), turn.is_own()});
    if (turn.is_own())
      source.ceiling = std::min(source.ceiling, ports_[port].capacity / turn.share);
  }
  for (const Use& use : source.uses) {
    ++queues_[use.queue].users;
    queues_[use.queue].demand += source.ceiling * use.share;
    ports_[use.port].demand += source.ceiling * use.share;
  }
  set_rate(source, granted_rate(source));
  mark_source(index);
  return SourceId{index};
}

void BackPressure::remove(SourceId id) {
  Source& source = sources_[static_cast<std::uint32_t>(id)];
  set_rate(source, 0);
  for (const Use& use : source.uses) {
    queues_[use.queue].demand -= source.ceiling * use.share;
    ports_[use.port].demand -= source.ceiling * use.share;
    if (--queues_[use.queue].users == 0) free_queue(use.queue);
  }
  source.uses.clear();
  source.ceiling = 0;
  free_sources_.push_back(static_cast<std::uint32_t>(id));
}

void BackPressure::set_capacity(LinkId link, double capacity) {
  const std::uint32_t port = port_for(link);
  ports_[port].capacity = capacity;
  mark(port);
}

void BackPressure::set_rate(Source& source, double rate) {
  const double change = rate - std::exchange(source.rate, rate);
  for (const Use& use : source.uses) {
    queues_[use.queue].load += change * use.share;
    Port& port = ports_[use.port];
    port.load += change * use.share;
    if (port.quota != unbounded || port.demand > port.capacity || !port.outputs.empty())
      mark(use.port);
  }
}

void BackPressure::mark(std::uint32_t port) {
  if (std::exchange(ports_[port].is_dirty, true)) return;
  std::vector<std::uint32_t>& stage = dirty_ports_[ports_[port].stage];
  if (stage.empty()) dirty_stages_.push(ports_[port].stage);
  stage.push_back(port);
}

void BackPressure::mark_source(std::uint32_t source) {
  if (!std::exchange(sources_[source].is_dirty, true)) dirty_sources_.push_back(source);
}

const std::vector<BackPressure::SourceId>& BackPressure::settle(double tolerance, int max_rounds) {
  tolerance_ = tolerance;
  ++settlings_;
  moved_.clear();
  for (const std::uint32_t added : dirty_sources_) {
    if (sources_[added].ceiling == 0) continue;
    sources_[added].has_moved = true;
    moved_.push_back(SourceId{added});
  }
  for (int round = 0; round < max_rounds && !is_settled(); ++round) {
    update_quotas();
    update_rates();
  }
  for (const SourceId id : moved_) {
    Source& source = sources_[static_cast<std::uint32_t>(id)];
    source.has_moved = false;
    // Its rate is held down for now, so it must be reported again.
    if (!dirty_stages_.empty() && overload(source) > 1 + tolerance)
      mark_source(static_cast<std::uint32_t>(id));
  }
  return moved_;
}

void BackPressure::update_quotas() {
  while (!dirty_stages_.empty()) {
    std::vector<std::uint32_t>& stage = dirty_ports_[dirty_stages_.top()];
    dirty_stages_.pop();
    for (const std::uint32_t index : stage) update_quota(ports_[index]);
    stage.clear();
  }
}

// Unbounded if nothing could ever hold the port back.
double BackPressure::allowed_load(Port& port) const {
  bool may_stall = port.demand > port.capacity * load_rounding;
  double allowed = port.capacity;
  port.blocked_by = none;
  for (const std::uint32_t index : port.outputs) {
    const Queue& queue = queues_[index];
    const double granted = ports_[queue.to].quota * queue.weight;
    if (queue.demand <= granted * load_rounding) continue;
    may_stall = true;
    // The link's flows keep their proportions, as they share its buffer.
    if (port.load * granted >= allowed * queue.load) continue;
    allowed = port.load * granted / queue.load;
    port.blocked_by = index;
  }
  return may_stall ? allowed : unbounded;
}

double BackPressure::corrected_quota(Port& port, double allowed) {
  served_.clear();
  double top = 0;
  for (const std::uint32_t index : port.inputs) {
    const Queue& queue = queues_[index];
    top = std::max(top, served_.emplace_back(queue.load / queue.weight, queue.weight).first);
  }
  const double spare = allowed - port.load;
  const bool is_rising = spare >= 0;
  double weight = 0;
  for (const auto& [rate, its_weight] : served_) weight += rate >= near_top * top ? its_weight : 0;
  const double target = is_rising ? top + spare / weight : water_level(allowed, top);
  if (std::exchange(port.last_settling, settlings_) != settlings_) {
    port.gain = 1;
  } else if (std::abs(target - top) > tolerance_ * top) {
    port.gain = std::clamp(port.gain * (is_rising == port.was_rising ? gain_growth : gain_decay),
                           min_gain, 1.0F);
  }
  port.was_rising = is_rising;
  return top + port.gain * (target - top);
}

// The quota that cuts the inputs of `served_` to a total of `allowed`. Each pass finds more inputs
// that need less than the level.
double BackPressure::water_level(double allowed, double top) const {
  double level = 0;
  for (double last = -1; level > last * load_rounding;) {
    double rest = allowed;
    double weight = 0;
    for (const auto& [rate, its_weight] : served_) {
      if (rate < level && rate < top) {
        rest -= rate * its_weight;
      } else {
        weight += its_weight;
      }
    }
    last = std::exchange(level, rest / weight);
  }
  return level;
}

void BackPressure::update_quota(Port& port) {
  port.is_dirty = false;
  if (port.inputs.empty()) return;
  visits_ += port.inputs.size() + port.outputs.size();
  const double allowed = port.allowed = allowed_load(port);
  const double quota = allowed == unbounded ? unbounded : corrected_quota(port, allowed);
  const double before = port.quota;
  if (quota <= before * (1 + tolerance_) && before <= quota * (1 + tolerance_)) return;
  port.quota = quota;
  for (const std::uint32_t index : port.inputs) {
    const Queue& queue = queues_[index];
    if (queue.demand <= std::min(before, quota) * queue.weight) continue;
    // An input is told only if this port was, or now is, what limits it.
    if (queue.from == none) {
      if (sources_[queue.key].rate >= std::min(before, quota)) mark_source(queue.key);
    } else if (const Port& input = ports_[queue.from];
               input.blocked_by == index ||
               input.load * quota * queue.weight < input.allowed * queue.load) {
      mark(queue.from);
    }
  }
}

double BackPressure::granted_rate(const Source& source) const {
  double rate = source.ceiling;
  for (const Use& use : source.uses) {
    if (use.is_own) rate = std::min(rate, ports_[use.port].quota);
  }
  return rate;
}

void BackPressure::update_rates() {
  visits_ += dirty_sources_.size();
  for (const std::uint32_t index : dirty_sources_) {
    Source& source = sources_[index];
    source.is_dirty = false;
    const double rate = granted_rate(source);
    if (rate == source.rate) continue;
    set_rate(source, rate);
    if (!std::exchange(source.has_moved, true)) moved_.push_back(SourceId{index});
  }
  dirty_sources_.clear();
}

double BackPressure::overload(const Source& source) const {
  double most = 1;
  for (const Use& use : source.uses)
    most = std::max(most, ports_[use.port].load / ports_[use.port].capacity);
  return most;
}

// What the relaxation leaves of an overload is taken off here.
double BackPressure::rate(SourceId id) const {
  const Source& source = sources_[static_cast<std::uint32_t>(id)];
  return source.rate / overload(source);
}

LinkId BackPressure::root_off_route(SourceId id) const {
  const Source& source = sources_[static_cast<std::uint32_t>(id)];
  const auto limiting = std::ranges::find_if(source.uses, [&](const Use& use) {
    return use.is_own && ports_[use.port].quota == source.rate;
  });
  if (limiting == source.uses.end() || source.rate == source.ceiling) return Turn::no_link;
  bool has_left_route = false;
  const Port* port = &ports_[limiting->port];
  for (; port->blocked_by != none; port = &ports_[queues_[port->blocked_by].to])
    has_left_route |= std::ranges::count(source.uses, port->blocked_by, &Use::queue) == 0;
  return has_left_route ? port->link : Turn::no_link;
}

}  // namespace collsim::sim
