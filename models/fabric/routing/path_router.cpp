#include "models/fabric/routing/path_router.hpp"

#include "models/fabric/routing/graph_router.hpp"

namespace collsim {
namespace {

using Switch = Topology::Switch;

class PathRouter final : public Router {
 public:
  PathRouter(const Fabric& fabric, const Topology& topology, Cabling cabling,
             LinkFaults link_faults, Routing routing, std::uint64_t seed)
      : fabric_(fabric),
        topology_(topology),
        cabling_(cabling),
        switch_latency_(fabric.switch_latency()),
        link_faults_(std::move(link_faults)),
        routing_(routing),
        seed_(seed) {}

  [[nodiscard]] bool spreads() const override { return routing_.spreads(); }

  void route(Port from, Port to, Route& route) const override {
    const Switch first = topology_.switch_of(from);
    const Switch last = topology_.switch_of(to);
    const std::size_t before = route.hops.size();
    add(2 * cabling_.cable_of(from), 1, route);
    std::size_t steps = 0;
    if (first != last) {
      steps = routing_.spreads() ? spread(first, last, route)
                                 : follow_one(first, last, from, to, route);
      if (steps == 0) {
        route.hops.resize(before);
        detours().route(from, to, route);
        return;
      }
    }
    add(2 * cabling_.cable_of(to) + 1, 1, route);
    const auto switches = static_cast<std::int64_t>(steps) + 1;
    route.latency += switches * switch_latency_ + (switches + 1) * cabling_.latency;
  }

 private:
  [[nodiscard]] Bandwidth rate(std::size_t link) const {
    if (link_faults_.empty()) return cabling_.rate;
    const auto fault = link_faults_.find(link / 2);
    return fault == link_faults_.end() ? cabling_.rate : fault->second;
  }
  void add(std::size_t link, double share, Route& route) const {
    route.add(link, rate(link), static_cast<float>(share));
  }

  // Puts the path's links in `path_`. Returns the slowest link's rate as a fraction of the nominal
  // rate.
  double trace(Switch from, Switch to, unsigned index) const {
    path_.clear();
    topology_.trace(from, to, index, path_);
    double health = 1;
    for (std::size_t& link : path_) {
      link += 2 * cabling_.adapters();
      const Bandwidth actual = rate(link);
      if (actual != cabling_.rate)
        health = std::min(health,
                          actual.bytes_per_second / std::min(cabling_.rate.bytes_per_second, 1e18));
    }
    return health;
  }

  // follow_one and spread return the length of the longest path used, or 0 if all paths have
  // failed.
  std::size_t follow_one(Switch first, Switch last, Port from, Port to, Route& route) const {
    const bool is_hashed = routing_.engine == Routing::ecmp;
    const auto hashed = [&](std::size_t choices) {
      return hash_of(is_hashed ? from : Port{}, to, is_hashed ? seed_ : 0) % choices;
    };
    const unsigned usual = is_hashed ? static_cast<unsigned>(hashed(topology_.paths(first, last)))
                                     : topology_.default_path(first, last, to);
    if (trace(first, last, usual) == 0) {
      std::vector<unsigned> working;
      for (unsigned index = 0; index < topology_.paths(first, last); ++index) {
        if (trace(first, last, index) > 0) working.push_back(index);
      }
      if (working.empty()) return 0;
      trace(first, last, working[hashed(working.size())]);
    }
    for (const std::size_t link : path_) add(link, 1, route);
    return path_.size();
  }

  std::size_t spread(Switch first, Switch last, Route& route) const {
    const unsigned paths = topology_.paths(first, last);
    const double load = paths > 1 ? 1 / routing_.efficiency : 1;
    trace(first, last, 0);
    if (link_faults_.empty() && topology_.peers_of_step(0, path_.size()) > 0) {
      for (std::size_t step = 0; step < path_.size(); ++step) {
        add(path_[step], load / topology_.peers_of_step(step, path_.size()), route);
      }
      return path_.size();
    }
    // Each path gets a part in proportion to its rate.
    spread_.clear();
    double total = 0;
    std::size_t longest = 0;
    for (unsigned index = 0; index < paths; ++index) {
      const double health = trace(first, last, index);
      if (health == 0) continue;
      total += health;
      longest = std::max(longest, path_.size());
      for (const std::size_t link : path_) add(link, health, spread_);
    }
    spread_.merge();
    for (const Hop& hop : spread_.hops) add(number(hop.link), hop.share * load / total, route);
    return longest;
  }

  const Router& detours() const {
    const Routing by_graph{routing_.spreads() ? Routing::adaptive : Routing::dmodk,
                           routing_.efficiency};
    if (!detours_) detours_ = make_graph_router(fabric_, link_faults_, by_graph, seed_);
    return *detours_;
  }

  const Fabric& fabric_;
  const Topology& topology_;
  Cabling cabling_;
  Time switch_latency_;
  LinkFaults link_faults_;
  Routing routing_;
  std::uint64_t seed_;
  mutable std::unique_ptr<Router> detours_;
  // Scratch, so that a route allocates nothing.
  mutable Topology::Path path_;
  mutable Route spread_;
};

}  // namespace

std::unique_ptr<Router> make_path_router(const Fabric& fabric, const Topology& topology,
                                         Cabling cabling, const LinkFaults& link_faults,
                                         Routing routing, std::uint64_t seed) {
  return std::make_unique<PathRouter>(fabric, topology, cabling, link_faults, routing, seed);
}

}  // namespace collsim
