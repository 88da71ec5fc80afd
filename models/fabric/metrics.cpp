#include "models/fabric/metrics.hpp"

#include <numeric>
#include <set>

#include "models/base/tally.hpp"
#include "models/fabric/max_flow.hpp"
#include "models/fabric/routing/switch_map.hpp"

namespace collsim {
namespace {

using Switch = SwitchMap::Switch;
using Nodes = std::vector<int>;
// Stands in for an unlimited rate.
constexpr double unbounded_rate = 1e24;

class MetricsBuilder {
 public:
  MetricsBuilder(const Fabric& fabric, const LinkFaults& link_faults)
      : fabric_(fabric),
        map_(fabric, link_faults),
        graph_(map_.graph()),
        adapters_on_(map_.switches()) {
    for (int node = 0; node < fabric.nodes(); ++node) {
      for (const SwitchMap::Exit& cable : cables_of(node)) {
        if (cable.peer != SwitchMap::no_switch && adapters_on_[cable.peer]++ == 0)
          leaves_.push_back(cable.peer);
      }
    }
  }

  FabricMetrics run() {
    FabricMetrics metrics;
    std::set<std::size_t> components;
    for (int node = 0; node < fabric_.nodes(); ++node)
      components.insert(map_.component_of(graph_.device_of({NodeId{node}})));
    metrics.components = static_cast<int>(components.size());
    if (fabric_.nodes() < 2 || leaves_.empty()) return metrics;
    if (metrics.components == 1) metrics.diameter = diameter();

    Nodes in_order(static_cast<std::size_t>(fabric_.nodes()));
    std::iota(in_order.begin(), in_order.end(), 0);
    Nodes by_nearness = in_order;
    std::ranges::stable_sort(in_order, {},
                             [&](int node) { return fabric_.bisection_order(NodeId{node}); });
    const SwitchMap::Hops& hops = map_.hops_to(leaves_.front());
    std::ranges::stable_sort(by_nearness, {}, [&](int node) {
      const std::vector<SwitchMap::Exit> cables = cables_of(node);
      const Switch leaf = cables.empty() ? SwitchMap::no_switch : cables.front().peer;
      return std::pair(leaf == SwitchMap::no_switch ? SwitchMap::unreachable : hops[leaf], leaf);
    });
    Cut cut = cut_after_half(in_order);
    if (by_nearness != in_order)
      cut = std::ranges::min({cut, cut_after_half(by_nearness)}, {}, &Cut::carried);
    metrics.bisection = cut.carried < unbounded_rate / 2 ? Bandwidth{cut.carried} : Bandwidth{};
    if (cut.carried > 0 && cut.offered < unbounded_rate / 2)
      metrics.oversubscription = std::max(cut.offered / cut.carried, worst_leaf());
    return metrics;
  }

 private:
  struct Cut {
    double offered = 0;  // by the adapters of the slower half
    double carried = 0;
  };

  [[nodiscard]] std::vector<SwitchMap::Exit> cables_of(int node) const {
    std::vector<SwitchMap::Exit> cables;
    for (const std::size_t port : graph_.hosts[static_cast<std::size_t>(node)].ports) {
      if (const auto& cable = map_.uplink(port)) cables.push_back(*cable);
    }
    return cables;
  }

  [[nodiscard]] double capacity(std::size_t link) const {
    double least = std::min(map_.rate(link).bytes_per_second, unbounded_rate);
    for (auto [entry, end] = graph_.buses_of_link.equal_range(link); entry != end; ++entry) {
      const Bus& bus = graph_.buses[entry->second];
      if (bus.is_shared) least = std::min(least, bus.rate.bytes_per_second);
    }
    return least;
  }

  // A very large fabric is measured from a sample of its leaves, which is exact if it is regular.
  [[nodiscard]] int diameter() const {
    constexpr std::size_t max_steps = 50'000'000;
    const std::size_t stride = 1 + leaves_.size() * graph_.cables.size() / max_steps;
    int farthest = 0;
    for (std::size_t index = 0; index < leaves_.size(); index += stride) {
      const SwitchMap::Hops hops = map_.measure_from({leaves_[index]});
      for (const Switch leaf : leaves_) {
        if (hops[leaf] != SwitchMap::unreachable) farthest = std::max<int>(farthest, hops[leaf]);
      }
    }
    return farthest + 2;
  }

  [[nodiscard]] Cut cut_after_half(const Nodes& nodes) const {
    const Switch source = map_.switches();
    const Switch sink = source + 1;
    std::vector<Arc> arcs;
    std::vector<std::size_t> links;
    std::array<double, 2> offered{};
    for (std::size_t place = 0; place < nodes.size(); ++place) {
      const bool sends = place < nodes.size() / 2;
      for (const SwitchMap::Exit& cable : cables_of(nodes[place])) {
        if (cable.peer == SwitchMap::no_switch) continue;
        links.push_back(sends ? cable.link : cable.link ^ 1U);
        arcs.push_back(
            {sends ? source : cable.peer, sends ? cable.peer : sink, capacity(links.back())});
        offered.at(sends ? 0 : 1) += arcs.back().capacity;
      }
    }
    for (Switch chip = 0; chip < map_.switches(); ++chip) {
      for (const SwitchMap::Exit& exit : map_.exits(chip)) {
        links.push_back(exit.link);
        arcs.push_back({chip, exit.peer, capacity(exit.link)});
      }
    }
    const double carried = push_max_flow(arcs, source, sink);
    return {std::min(offered[0], offered[1]), carried * share_that_buses_allow(arcs, links)};
  }

  [[nodiscard]] double share_that_buses_allow(const std::vector<Arc>& arcs,
                                              const std::vector<std::size_t>& links) const {
    std::vector<double> loads(graph_.buses.size());
    double share = 1;
    for (std::size_t arc = 0; arc < arcs.size(); ++arc) {
      for (auto [entry, end] = graph_.buses_of_link.equal_range(links[arc]); entry != end;
           ++entry) {
        const Bus& bus = graph_.buses[entry->second];
        const double load = loads[entry->second] += arcs[arc].flow;
        if (bus.is_shared && load > 0) share = std::min(share, bus.rate.bytes_per_second / load);
      }
    }
    return share;
  }

  [[nodiscard]] double worst_leaf() const {
    double worst = 1;
    if (leaves_.size() == 1) return worst;
    for (const Switch leaf : leaves_) {
      double down = 0;
      double up = 0;
      for (const std::size_t port : map_.end_ports(leaf)) {
        const auto& cable = map_.uplink(port);
        if (cable && graph_.devices[port].kind == Device::Kind::adapter_port)
          down += capacity(cable->link);
      }
      for (const SwitchMap::Exit& exit : map_.exits(leaf)) up += capacity(exit.link);
      if (up > 0) worst = std::max(worst, down / up);
    }
    return worst;
  }

  const Fabric& fabric_;
  SwitchMap map_;
  const FabricGraph& graph_;
  std::vector<int> adapters_on_;
  std::vector<Switch> leaves_;
};

}  // namespace

FabricMetrics fabric_metrics(const Fabric& fabric, const LinkFaults& link_faults) {
  return MetricsBuilder(fabric, link_faults).run();
}

// Fabrics mix generations, so a cable is compared only with cables of the same kind (host or
// switch-to-switch) on its own switches.
std::vector<DegradedCable> degraded_cables(const FabricGraph& graph) {
  std::map<std::pair<std::size_t, bool>, Tally<Bandwidth>> rates;
  const auto for_each_switch = [&](const Cable& cable, const auto& visit) {
    for (const std::size_t end : cable.ends) {
      if (graph.devices[end].is_switch()) visit(rates[{end, graph.joins_switches(cable)}]);
    }
  };
  for (const Cable& cable : graph.cables) {
    for_each_switch(cable,
                    [&](Tally<Bandwidth>& tally) { tally.add(cable.rate.value_or(Bandwidth{})); });
  }
  std::vector<DegradedCable> degraded;
  for (std::size_t index = 0; index < graph.cables.size(); ++index) {
    Bandwidth expected;
    for_each_switch(graph.cables[index], [&](const Tally<Bandwidth>& tally) {
      expected = std::min(expected, tally.commonest());
    });
    if (!expected.unlimited() && graph.cables[index].rate < expected)
      degraded.push_back({index, expected});
  }
  return degraded;
}

}  // namespace collsim
