#include "sim/engine/detours.hpp"

#include <cmath>

namespace collsim::sim {

double Detours::rate_alone(const Flow& flow) const {
  double rate = flow.limit.bytes_per_second;
  for (const LinkUse& use : flow.links) {
    if (!machine_.joins_switches(use.link))
      rate = std::min(rate, machine_.bandwidth(use.link).bytes_per_second / use.share);
  }
  return rate;
}

void Detours::load_adapters(const Flow& flow, double rate) {
  for (const LinkUse& use : flow.links) {
    if (machine_.is_in_fabric(use.link) && !machine_.joins_switches(use.link))
      loads_[number(use.link)] += rate * use.share;
  }
}

void Detours::load_switches(const Flow& flow, double rate) {
  for (const LinkUse& use : flow.links) {
    if (machine_.joins_switches(use.link)) loads_[number(use.link)] += rate * use.share;
  }
}

void Detours::make_offer(Flow& flow) {
  double crowding = 1;
  for (const LinkUse& use : flow.links) {
    if (machine_.is_in_fabric(use.link) && !machine_.joins_switches(use.link))
      crowding = std::max(crowding,
                          loads_[number(use.link)] / machine_.bandwidth(use.link).bytes_per_second);
  }
  Offer& offer = offers_.at(&flow);
  const double before = std::exchange(offer.shared, offer.alone / crowding);
  load_switches(flow, offer.shared - before);
}

void Detours::add_fixed(Flow& flow) {
  load_adapters(flow, offers_[&flow].alone = rate_alone(flow));
  make_offer(flow);
}

void Detours::remove(Flow& flow) {
  const auto offer = offers_.find(&flow);
  if (offer == offers_.end()) return;
  load_adapters(flow, -offer->second.alone);
  load_switches(flow, -offer->second.shared);
  offers_.erase(offer);
  flow.has_detoured = false;
  fewest_flows_ = std::min(fewest_flows_, offers_.size());
}

std::vector<Flow*> Detours::take_outdated() {
  if (4 * (offers_.size() + waiting_.size()) <= 5 * fewest_flows_) return {};
  is_outdated_ = true;
  std::vector<Flow*> flows;
  for (const auto& [flow, offer] : offers_) {
    if (flow->has_detoured) flows.push_back(flow);
  }
  return flows;
}

std::vector<FlowSolver::RemainingFlow> Detours::decide(const Router& router) {
  for (const auto& [flow, bytes] : waiting_)
    load_adapters(*flow, offers_[flow].alone = rate_alone(*flow));
  std::vector<Flow*> offering;
  if (std::exchange(is_outdated_, false)) {
    fewest_flows_ = offers_.size();
    for (const auto& [flow, offer] : offers_) {
      if (offer.shared > 0) offering.push_back(flow);
    }
    // The order of a hash table would change the rounding from run to run.
    std::ranges::sort(offering, {}, &Flow::serial);
  }
  for (Flow* flow : offering) make_offer(*flow);
  for (const auto& [flow, bytes] : waiting_) make_offer(*flow);
  std::vector<Commodity> commodities = overloaded_commodities(router);
  balance(commodities);
  for (const Commodity& commodity : commodities) {
    for (Flow* flow : commodity.flows) split(*flow, commodity);
  }
  return std::exchange(waiting_, {});
}

bool Detours::is_overloaded(const Flow& flow) const {
  constexpr double full = 1.001;
  return std::ranges::any_of(flow.links, [&](const LinkUse& use) {
    return machine_.joins_switches(use.link) &&
           loads_[number(use.link)] > full * machine_.bandwidth(use.link).bytes_per_second;
  });
}

// More than 1 where a shortcut lets the flow stand for others.
double Detours::copies_of(const Flow& flow, const Route& minimal) const {
  const auto first = std::ranges::find_if(
      flow.links, [&](const LinkUse& use) { return machine_.joins_switches(use.link); });
  return first->share / minimal.hops.front().share;
}

std::vector<Detours::Commodity> Detours::overloaded_commodities(const Router& router) const {
  std::vector<Commodity> commodities;
  std::unordered_map<const Route*, std::size_t> by_detour;
  for (const auto& [flow, bytes] : waiting_) {
    if (!is_overloaded(*flow)) continue;
    const Port from = machine_.port_of(flow->from);
    const Port to = machine_.port_of(flow->to);
    std::shared_ptr<const Route> detour = router.detour(from, to);
    if (!detour) continue;
    const auto [entry, is_new] = by_detour.try_emplace(detour.get(), commodities.size());
    if (is_new) {
      Route& minimal = commodities.emplace_back(Commodity{std::move(detour)}).minimal;
      router.route(from, to, minimal);
      std::erase_if(minimal.hops,
                    [&](const Hop& hop) { return !machine_.joins_switches(hop.link); });
    }
    Commodity& commodity = commodities[entry->second];
    commodity.flows.push_back(flow);
    commodity.rate += offers_.at(flow).shared * copies_of(*flow, commodity.minimal);
  }
  return commodities;
}

// Only overloaded links count. The high power lets the fullest links decide, and still tells one
// such link among many paths from one that all the traffic crosses.
double Detours::price_of(const Route& route) const {
  double price = 0;
  for (const Hop& hop : route.hops) {
    const double load = loads_[number(hop.link)] / hop.bandwidth.bytes_per_second;
    const double fourth_power = load * load * load * load;
    if (load > 1) price += hop.share * (fourth_power * fourth_power - 1);
  }
  return price;
}

void Detours::move_to_detour(Commodity& commodity, double part) {
  commodity.direct -= part;
  for (const Hop& hop : commodity.minimal.hops)
    loads_[number(hop.link)] -= part * commodity.rate * hop.share;
  for (const Hop& hop : commodity.detour->hops)
    loads_[number(hop.link)] += part * commodity.rate * hop.share;
}

// A bisection of all the commodities at once, so that their order does not matter.
void Detours::balance(std::vector<Commodity>& commodities) {
  constexpr int halvings = 9;
  std::vector<double> moves(commodities.size());
  for (int halving = 1; halving <= halvings; ++halving) {
    const double step = std::ldexp(1.0, -halving);
    for (std::size_t at = 0; const Commodity& commodity : commodities) {
      const bool leaves = price_of(commodity.minimal) > price_of(*commodity.detour);
      moves[at++] = leaves ? step : -std::min(step, 1 - commodity.direct);
    }
    for (std::size_t at = 0; Commodity & commodity : commodities) {
      if (const double move = moves[at++]; move != 0) move_to_detour(commodity, move);
    }
  }
}

void Detours::split(Flow& flow, const Commodity& commodity) const {
  if (commodity.direct == 1) return;
  const double detoured = (1 - commodity.direct) * copies_of(flow, commodity.minimal);
  flow.has_detoured = true;
  Route route;
  for (const LinkUse& use : flow.links) {
    const double part = machine_.joins_switches(use.link) ? commodity.direct : 1;
    route.hops.push_back({use.link, static_cast<float>(use.share * part), {}});
  }
  for (const Hop& hop : commodity.detour->hops)
    route.hops.push_back({hop.link, static_cast<float>(hop.share * detoured), {}});
  route.merge();
  flow.links.clear();
  for (const Hop& hop : route.hops) flow.links.push_back({hop.link, hop.share});
}

}  // namespace collsim::sim
