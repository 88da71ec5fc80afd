#include "models/fabric/routing/path_router.hpp"

#include <unordered_map>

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
        seed_(seed) {
    std::vector<std::size_t> faulty;
    for (const auto& [cable, rate] : link_faults_) {
      if (cable >= cabling_.adapters()) faulty.push_back(cable - cabling_.adapters());
    }
    if (routing.spreads()) symmetry_ = topology.symmetry(faulty);
  }

  [[nodiscard]] bool spreads() const override { return routing_.spreads(); }
  [[nodiscard]] bool hashes() const override { return routing_.engine == Routing::ecmp; }

  void route(Port from, Port to, Route& route) const override {
    add_route(from, to, route, [&](Switch first, Switch last) {
      return spreads() ? spread(first, last, route) : follow_one(first, last, from, to, route);
    });
  }

  [[nodiscard]] unsigned links_represented_by(LinkId link) const override {
    if (!symmetry_ || !fabric_.joins_switches(link)) return 1;
    return symmetry_->class_of(number(link) - first_link_).links;
  }

  void list_every_link(Port from, Port to, Route& all) const override {
    add_route(from, to, all, [&](Switch first, Switch last) {
      if (!spreads()) return follow_one(first, last, from, to, all);
      list_paths(topology_.paths(first, last));
      return append(spread_over_paths(first, last, &Topology::trace, nullptr), all);
    });
  }

  [[nodiscard]] bool has_detours() const override {
    return routing_.engine == Routing::adaptive && topology_.has_detours();
  }

  [[nodiscard]] std::shared_ptr<const Route> detour(Port from, Port to) const override {
    const Switch first = topology_.switch_of(from);
    const Switch last = topology_.switch_of(to);
    if (!has_detours() || first == last) return nullptr;
    std::shared_ptr<const Spread>& known = cached(detour_cache_, first, last);
    if (!known) {
      list_paths(topology_.detours(first, last));
      known = keep(spread_over_paths(first, last, &Topology::trace_detour, symmetry_.get()));
    }
    return known->steps == 0 ? nullptr : std::shared_ptr<const Route>(known, &known->route);
  }

 private:
  using Tracer = void (Topology::*)(Switch, Switch, unsigned, Topology::Path&) const;
  // The hops between two switches.
  struct Spread {
    Route route;
    std::size_t steps = 0;  // of the longest path used; 0 if all paths have failed
  };
  using Cache = std::unordered_map<std::uint64_t, std::shared_ptr<const Spread>>;

  // `add_between` adds the hops between two switches, and returns their `steps`.
  void add_route(Port from, Port to, Route& route, const auto& add_between) const {
    const Switch first = topology_.switch_of(from);
    const Switch last = topology_.switch_of(to);
    const std::size_t before = route.hops.size();
    add(2 * cabling_.cable_of(from), 1, route);
    const std::size_t steps = first == last ? 0 : add_between(first, last);
    if (first != last && steps == 0) {
      route.hops.resize(before);
      by_graph().route(from, to, route);
      return;
    }
    add(2 * cabling_.cable_of(to) + 1, 1, route);
    const auto switches = static_cast<std::int64_t>(steps) + 1;
    route.latency += switches * switch_latency_ + (switches + 1) * cabling_.latency;
  }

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
  double trace(Switch from, Switch to, unsigned index, Tracer tracer = &Topology::trace) const {
    path_.clear();
    (topology_.*tracer)(from, to, index, path_);
    double health = 1;
    for (std::size_t& link : path_) {
      link += first_link_;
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
    const bool is_hashed = hashes();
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
    if (!spread_cache_.empty()) {
      if (const auto known = spread_cache_.find(key_of(first, last)); known != spread_cache_.end())
        return append(*known->second, route);
    }
    classes_.clear();
    if (symmetry_) {
      symmetry_->classify_paths(first, last, classes_);
    } else {
      list_paths(topology_.paths(first, last));
    }
    const Spread& found = spread_over_paths(first, last, &Topology::trace, symmetry_.get());
    if (classes_.size() > 1) cached(spread_cache_, first, last) = keep(found);
    return append(found, route);
  }

  void list_paths(unsigned paths) const {
    classes_.clear();
    for (unsigned index = 0; index < paths; ++index) classes_.push_back({index, 1});
  }

  // Each path of `classes_` gets a part in proportion to its rate. The result lasts until the next
  // call.
  const Spread& spread_over_paths(Switch first, Switch last, Tracer tracer,
                                  const Topology::Symmetry* symmetry) const {
    spread_.route.hops.clear();
    spread_.steps = 0;
    double total = 0;
    for (const auto [index, paths] : classes_) {
      const double part = paths * trace(first, last, index, tracer);
      if (part == 0) continue;
      total += part;
      spread_.steps = std::max(spread_.steps, path_.size());
      for (const std::size_t link : path_) {
        const auto [representative, links] =
            symmetry != nullptr ? symmetry->class_of(link - first_link_)
                                : Topology::Symmetry::LinkClass{link - first_link_, 1};
        add(first_link_ + representative, part / links, spread_.route);
      }
    }
    if (classes_.size() > 1) spread_.route.merge();
    const bool forks = classes_.size() > 1 || total > 1;
    const double load = (forks ? 1 / routing_.efficiency : 1) / total;
    for (Hop& hop : spread_.route.hops) hop.share = static_cast<float>(hop.share * load);
    return spread_;
  }

  static std::size_t append(const Spread& spread, Route& route) {
    route.hops.insert(route.hops.end(), spread.route.hops.begin(), spread.route.hops.end());
    return spread.steps;
  }

  static std::uint64_t key_of(Switch first, Switch last) {
    return std::uint64_t{first} << 32U | last;
  }
  std::shared_ptr<const Spread>& cached(Cache& cache, Switch first, Switch last) const {
    constexpr std::size_t max_cached_hops = 1 << 22;
    if (cached_hops_ > max_cached_hops) {
      spread_cache_.clear();
      detour_cache_.clear();
      cached_hops_ = 0;
    }
    return cache[key_of(first, last)];
  }
  std::shared_ptr<const Spread> keep(const Spread& spread) const {
    constexpr std::size_t hops_of_overhead = 10;
    cached_hops_ += spread.route.hops.size() + hops_of_overhead;
    return std::make_shared<const Spread>(spread);
  }

  const Router& by_graph() const {
    const Routing routing{spreads() ? Routing::adaptive : Routing::dmodk, routing_.efficiency};
    if (!by_graph_) by_graph_ = make_graph_router(fabric_, link_faults_, routing, seed_);
    return *by_graph_;
  }

  const Fabric& fabric_;
  const Topology& topology_;
  Cabling cabling_;
  Time switch_latency_;
  LinkFaults link_faults_;
  Routing routing_;
  std::uint64_t seed_;
  std::size_t first_link_ = 2 * cabling_.adapters();  // of the topology's
  std::unique_ptr<Topology::Symmetry> symmetry_;
  mutable std::unique_ptr<Router> by_graph_;
  mutable Cache spread_cache_;
  mutable Cache detour_cache_;
  mutable std::size_t cached_hops_ = 0;
  // Scratch, so that a route allocates nothing.
  mutable Topology::Path path_;
  mutable std::vector<Topology::Symmetry::PathClass> classes_;
  mutable Spread spread_;
};

}  // namespace

std::unique_ptr<Router> make_path_router(const Fabric& fabric, const Topology& topology,
                                         Cabling cabling, const LinkFaults& link_faults,
                                         Routing routing, std::uint64_t seed) {
  return std::make_unique<PathRouter>(fabric, topology, cabling, link_faults, routing, seed);
}

}  // namespace collsim
