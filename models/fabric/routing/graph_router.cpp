#include "models/fabric/routing/graph_router.hpp"

#include "models/base/errors.hpp"
#include "models/fabric/routing/tables.hpp"

namespace collsim {
namespace {

using Switch = SwitchMap::Switch;
using Exit = SwitchMap::Exit;

class GraphRouter final : public Router {
 public:
  GraphRouter(const Fabric& fabric, const LinkFaults& link_faults, Routing routing,
              std::uint64_t seed, const std::vector<std::size_t>& roots)
      : map_(fabric, link_faults), routing_(routing), seed_(seed) {
    if (routing.engine == Routing::minhop) tables_.emplace(map_);
    if (routing.engine == Routing::updown) tables_.emplace(map_, switches_among(roots));
    if (routing.spreads()) spread_.resize(map_.switches());
    if (routing.engine != Routing::dmodk) return;
    // D-mod-k wants the destinations of one leaf to be consecutive.
    numbers_.resize(map_.graph().devices.size());
    std::uint32_t next = 0;
    for (Switch chip = 0; chip < map_.switches(); ++chip) {
      for (const std::size_t port : map_.end_ports(chip)) {
        if (map_.graph().devices[port].kind == Device::Kind::adapter_port) numbers_[port] = next++;
      }
    }
  }

  [[nodiscard]] bool spreads() const override { return routing_.spreads(); }
  [[nodiscard]] bool hashes() const override { return routing_.engine == Routing::ecmp; }

  void route(Port from, Port to, Route& route) const override {
    const std::size_t source = map_.graph().device_of(from);
    const std::size_t target = map_.graph().device_of(to);
    const std::optional<Exit>& up = map_.uplink(source);
    const std::optional<Exit>& down = map_.uplink(target);
    if (!up || !down || map_.component_of(source) != map_.component_of(target))
      throw_no_way(source, target);
    route.latency += map_.cross(up->link, 1, route);
    if (up->peer == SwitchMap::no_switch) return;
    if (tables_) {
      for (Switch at = up->peer; at != down->peer;) {
        const Exit* exit = tables_->next_hop(at, target);
        if (exit == nullptr) throw_no_way(source, target);
        at = take(*exit, route);
      }
    } else if (routing_.spreads()) {
      spread(up->peer, down->peer, route);
    } else if (routing_.engine == Routing::dmodk) {
      walk_by_destination(up->peer, down->peer, numbers_[target], route);
    } else {
      walk(up->peer, down->peer, hash_of(from, to, seed_), route);
    }
    route.latency += map_.cross(down->link ^ 1U, 1, route);
    if (!map_.graph().buses.empty()) route.merge();
  }

 private:
  // The state of one switch while a message is being spread.
  struct Spread {
    bool is_reached = false;
    double capacity = 0;  // towards the destination
    double share = 0;
    Time latency{};
  };

  [[nodiscard]] std::vector<Switch> switches_among(const std::vector<std::size_t>& devices) const {
    std::vector<Switch> switches;
    for (Switch chip = 0; chip < map_.switches(); ++chip) {
      if (std::ranges::any_of(devices, [&](std::size_t device) {
            return &map_.graph().devices[device] == &map_.device(chip);
          }))
        switches.push_back(chip);
    }
    return switches;
  }

  [[noreturn]] void throw_no_way(std::size_t source, std::size_t target) const {
    throw InputError("the fabric is partitioned: {} finds no way from {} to {}.", routing_.name(),
                     in_quotes(map_.graph().devices[source].name()),
                     in_quotes(map_.graph().devices[target].name()));
  }

  Switch take(const Exit& exit, Route& route) const {
    route.latency += map_.cross(exit.link, 1, route);
    return exit.peer;
  }

  // The exits on shortest paths, in port order. The result is valid until the next call.
  std::vector<const Exit*>& shortest_exits(Switch at, Switch to) const {
    const SwitchMap::Hops& hops = map_.hops_to(to);
    exits_.clear();
    for (const Exit& exit : map_.exits(at)) {
      if (hops[exit.peer] < hops[at]) exits_.push_back(&exit);
    }
    return exits_;
  }

  // Dimension order is the lowest port, as in OpenSM: a torus is cabled one dimension after
  // another.
  void walk(Switch at, Switch to, std::uint64_t hash, Route& route) const {
    while (at != to) {
      const std::vector<const Exit*>& exits = shortest_exits(at, to);
      const bool in_order = routing_.engine == Routing::dimension_order;
      at = take(*exits[in_order ? 0 : hash_mix(hash, at) % exits.size()], route);
    }
  }

  // D-mod-k: each choice of a next switch consumes a digit of the destination's number. The
  // remaining digits pick among parallel cables, alike at each level on the way up and down.
  void walk_by_destination(Switch at, Switch to, std::size_t digits, Route& route) const {
    const std::size_t length = map_.hops_to(to)[at];
    cable_digits_.clear();
    for (std::size_t step = 0; step < length; ++step) {
      std::vector<const Exit*>& exits = shortest_exits(at, to);
      peers_.clear();
      for (const Exit* exit : exits) {
        if (std::ranges::find(peers_, exit->peer) == peers_.end()) peers_.push_back(exit->peer);
      }
      const Switch next = peers_[digits % peers_.size()];
      digits /= peers_.size();
      cable_digits_.push_back(digits);
      std::erase_if(exits, [&](const Exit* exit) { return exit->peer != next; });
      at = take(*exits[cable_digits_[std::min(step, length - 1 - step)] % exits.size()], route);
    }
  }

  // Each switch divides its share among its shortest exits in proportion to their onward capacity,
  // which approximates adaptive routing by queue length.
  void spread(Switch from, Switch to, Route& route) const {
    constexpr double vast = 1e30;
    const auto onwards = [&](const Exit* exit) {
      return std::min({map_.rate(exit->link).bytes_per_second, spread_[exit->peer].capacity, vast});
    };
    peers_ = {from};
    bool forks = false;
    for (std::size_t next = 0; next < peers_.size(); ++next) {
      for (const Exit* exit : shortest_exits(peers_[next], to)) {
        if (!std::exchange(spread_[exit->peer].is_reached, true)) peers_.push_back(exit->peer);
      }
      forks = forks || exits_.size() > 1;
    }
    spread_[to].capacity = vast;
    for (auto chip = peers_.rbegin(); chip != peers_.rend(); ++chip) {
      for (const Exit* exit : shortest_exits(*chip, to)) spread_[*chip].capacity += onwards(exit);
    }
    spread_[from].share = forks ? 1 / routing_.efficiency : 1;
    for (const Switch chip : peers_) {
      const Spread& here = spread_[chip];
      for (const Exit* exit : shortest_exits(chip, to)) {
        const double share = here.share * onwards(exit) / here.capacity;
        Spread& there = spread_[exit->peer];
        there.share += share;
        there.latency = std::max(
            there.latency, here.latency + map_.cross(exit->link, static_cast<float>(share), route));
      }
    }
    route.latency += spread_[to].latency;
    for (const Switch chip : peers_) spread_[chip] = {};
  }

  SwitchMap map_;
  Routing routing_;
  std::uint64_t seed_;
  std::optional<ForwardingTables> tables_;
  std::vector<std::uint32_t> numbers_;  // by device
  // Scratch, so that a route allocates nothing.
  mutable std::vector<const Exit*> exits_;
  mutable std::vector<Switch> peers_;
  mutable std::vector<std::size_t> cable_digits_;
  mutable std::vector<Spread> spread_;
};

}  // namespace

std::unique_ptr<Router> make_graph_router(const Fabric& fabric, const LinkFaults& link_faults,
                                          Routing routing, std::uint64_t seed,
                                          const std::vector<std::size_t>& roots) {
  return std::make_unique<GraphRouter>(fabric, link_faults, routing, seed, roots);
}

}  // namespace collsim
