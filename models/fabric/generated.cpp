#include "models/fabric/generated.hpp"

#include "models/base/errors.hpp"
#include "models/fabric/graph.hpp"
#include "models/fabric/params.hpp"
#include "models/fabric/routing/path_router.hpp"
#include "models/fabric/shapes/radix.hpp"

namespace collsim {
namespace {

constexpr std::string_view host_prefix = "node";

struct Kind {
  std::string_view name;
  decltype(&make_star) make;
  std::vector<Routing::Engine> routings;
  Names keys;
};

Kind kind_of(const System& system) {
  using enum Routing::Engine;
  namespace p = param;
  const Choice name = system.get(p::topology);
  if (name == "star") {
    return {name,
            make_star,
            {dmodk, minhop, updown, dimension_order, ecmp, adaptive, minimal, valiant},
            {}};
  }
  if (name == "torus")
    return {name,
            make_torus,
            {dimension_order, ecmp, adaptive},
            {p::dimensions.key, p::hosts_per_switch.key}};
  if (name == "hypercube")
    return {name, make_hypercube, {dimension_order, ecmp, adaptive}, {p::hosts_per_switch.key}};
  if (name == "dragonfly") {
    return {name,
            make_dragonfly,
            {minimal, valiant, ecmp, adaptive},
            {p::taper.key, p::hosts_per_leaf.key, p::switches_per_group.key, p::global_links.key,
             p::groups.key}};
  }
  if (name == "dragonfly_plus") {
    return {name,
            make_dragonfly_plus,
            {minimal, valiant, ecmp, adaptive},
            {p::taper.key, p::groups.key, p::hosts_per_leaf.key, p::uplinks_per_leaf.key,
             p::leaves_per_pod.key, p::uplinks_per_spine.key}};
  }
  return {name,
          make_fat_tree,
          {dmodk, minhop, updown, ecmp, adaptive},
          {p::taper.key, p::hosts_per_leaf.key, p::uplinks_per_leaf.key, p::rail_optimized.key,
           p::spines.key, p::levels.key, p::leaves_per_pod.key, p::uplinks_per_spine.key,
           p::cores.key}};
}

Routing routing_for(const System& system, const Kind& kind) {
  return Routing::of(system, kind.routings, fmt::format("a {}", kind.name));
}

class Generated final : public Fabric {
 public:
  Generated(const System& system, const Kind& kind, Topology::Size size)
      : routing_(routing_for(system, kind)),
        topology_(kind.make(system, size, routing_)),
        cabling_{size, system.get(param::link_bandwidth), system.get(param::link_latency)},
        switch_latency_(system.get(param::switch_latency)) {
    const Radix radix(system);
    exceeds_radix_ = radix.ports() != 0 && topology_->max_ports() > radix.ports();
    if (!exceeds_radix_ || !radix.is_users()) return;
    throw InputError("{} is {}, but {} need a switch of {} ports in this shape: {}.\n  {}",
                     system.cite(param::radix.key), radix.ports(), counted(size.nodes, "node"),
                     topology_->max_ports(), topology_->describe(),
                     kind.name == "star"
                         ? "Set fabric.topology=fat_tree."
                         : "Raise the radix, or leave more of the shape to follow from it.");
  }

  [[nodiscard]] std::string describe() const override {
    std::string text =
        fmt::format("{}, {} cables", topology_->describe(), format_bandwidth(cabling_.rate));
    if (topology_->cables() > 0) text += fmt::format(", {} routing", routing_.name());
    if (exceeds_radix_) text += fmt::format(", on switches of {} ports", topology_->max_ports());
    return text;
  }
  [[nodiscard]] DeviceCounts device_counts() const override {
    return {nodes(), static_cast<std::int64_t>(topology_->switches()),
            static_cast<std::int64_t>(links() / 2)};
  }
  [[nodiscard]] LeafGroup leaf_group() const override {
    return topology_->leaf_group(cabling_.rate);
  }
  [[nodiscard]] int nodes() const override { return static_cast<int>(cabling_.size.nodes); }
  [[nodiscard]] std::size_t links() const override {
    return 2 * (cabling_.adapters() + topology_->cables());
  }
  [[nodiscard]] Bandwidth bandwidth(LinkId /*link*/) const override { return cabling_.rate; }
  [[nodiscard]] Time switch_latency() const override { return switch_latency_; }
  [[nodiscard]] bool joins_switches(LinkId link) const override {
    return number(link) >= 2 * cabling_.adapters();
  }
  [[nodiscard]] std::vector<int> torus_dimensions() const override {
    return topology_->torus_dimensions();
  }
  [[nodiscard]] std::optional<int> position_of(NodeId node) const override {
    return topology_->position_of(node);
  }
  [[nodiscard]] std::int64_t bisection_order(NodeId node) const override {
    return topology_->bisection_order(node);
  }

  [[nodiscard]] std::shared_ptr<const Router> router(const LinkFaults& link_faults,
                                                     std::uint64_t seed) const override {
    return make_path_router(*this, *topology_, cabling_, link_faults, routing_, seed);
  }

  [[nodiscard]] const FabricGraph& graph() const override {
    if (!graph_.devices.empty()) return graph_;
    for (Topology::Switch chip = 0; chip < topology_->switches(); ++chip)
      graph_.add({.id = topology_->name(chip)});
    for (int node = 0; node < nodes(); ++node) {
      graph_.hosts.push_back({generated_host_name(NodeId{node})});
      for (int rail = 0; std::cmp_less(rail, cabling_.size.rails); ++rail) {
        graph_.plug(graph_.hosts.size() - 1, topology_->switch_of({NodeId{node}, rail}));
      }
    }
    topology_->connect(
        [this](Topology::Switch first, Topology::Switch second) { graph_.connect(first, second); });
    for (Cable& cable : graph_.cables) {
      cable.rate = cabling_.rate;
      cable.latency = cabling_.latency;
    }
    return graph_;
  }

 private:
  Routing routing_;
  std::unique_ptr<Topology> topology_;
  Cabling cabling_;
  Time switch_latency_;
  bool exceeds_radix_ = false;  // that of a preset
  mutable FabricGraph graph_;
};

// A preset's hosts_per_leaf suits its own topology, and can badly oversubscribe another.
void warn_inherited_leaf(const System& system, std::string_view topology, Warnings& warnings) {
  const System::Entry* hosts = system.find(param::hosts_per_leaf.key);
  if (hosts == nullptr || !hosts->from_preset || Radix(system).is_users()) return;
  const auto is_changed = [&](std::string_view key) {
    return system.set_since(key, param::hosts_per_leaf.key);
  };
  if ((topology.starts_with("dragonfly") && is_changed(param::topology.key)) ||
      (topology == "fat_tree" && !system.get(param::rail_optimized) &&
       is_changed(param::rail_optimized.key))) {
    warnings.push_back(fmt::format(
        "fabric.hosts_per_leaf is still the preset's {}, so one switch now has all adapters of so "
        "many nodes. `collsim topo` shows how oversubscribed that is.",
        hosts->text));
  }
}

}  // namespace

std::unique_ptr<Fabric> generate_fabric(const System& system, int nodes, int rails) {
  return std::make_unique<Generated>(
      system, kind_of(system),
      Topology::Size{static_cast<unsigned>(nodes), static_cast<unsigned>(rails)});
}

void check_generated_fabric(const System& system, Warnings& warnings) {
  const Kind kind = kind_of(system);
  Names unused{param::roots.key};
  for (const AnyParam& each : param::of_shape) {
    if (std::ranges::count(kind.keys, key_of(each)) == 0) unused.push_back(key_of(each));
  }
  std::erase(unused, param::radix.key);
  if (kind.name == "star")
    unused.insert(unused.end(), {param::routing.key, param::adaptive_efficiency.key});
  system.warn_unused(unused, param::topology.key, fmt::format("fabric.topology is {}", kind.name),
                     warnings);
  const Radix radix(system);
  if (kind.name != "dragonfly" && system.set_since(param::uplinks_per_leaf.key, param::taper.key) &&
      system.set_since(param::taper.key, param::topology.key)) {
    warnings.push_back(fmt::format("{} does not hold, as fabric.uplinks_per_leaf overrules it.",
                                   system.cite(param::taper.key)));
  }
  if (kind.name == "fat_tree" && radix.count(param::levels, radix.ports() == 0 ? 2 : 0) == 2) {
    system.warn_unused({param::leaves_per_pod.key, param::uplinks_per_spine.key, param::cores.key},
                       param::levels.key, "fabric.levels is 2", warnings);
  }
  routing_for(system, kind).warn_unused_keys(system, warnings);
  warn_inherited_leaf(system, kind.name, warnings);
}

std::string generated_host_name(NodeId node) {
  return fmt::format("{}{}", host_prefix, number(node));
}

std::optional<NodeId> generated_host(std::string_view name) {
  if (name.starts_with(host_prefix)) name.remove_prefix(host_prefix.size());
  const int node = number_in<int>(name).value_or(-1);
  if (node < 0) return std::nullopt;
  return NodeId{node};
}

}  // namespace collsim
