#include "models/fabric/generated.hpp"

#include "models/fabric/params.hpp"
#include "models/units/errors.hpp"
#include "models/units/text.hpp"

namespace collsim {
namespace {

// Cable c is links 2c, going up, and 2c + 1. The adapters' cables come first.
class Star : public Fabric {
 public:
  Star(const System& system, int nodes, int rails)
      : nodes_(static_cast<unsigned>(nodes)),
        rails_(static_cast<unsigned>(rails)),
        bandwidth_(system.get(param::link_bandwidth)),
        cable_latency_(system.get(param::link_latency)),
        switch_latency_(system.get(param::switch_latency)) {}

  [[nodiscard]] std::string describe() const override {
    return fmt::format("one switch, {} cables", format_bandwidth(bandwidth_));
  }
  [[nodiscard]] Census census() const override { return {nodes_, 1, adapters()}; }
  [[nodiscard]] LeafGroup leaf_group() const override { return {}; }
  [[nodiscard]] std::size_t links() const override {
    return 2 * static_cast<std::size_t>(census().cables);
  }
  [[nodiscard]] Bandwidth bandwidth(LinkId /*link*/) const override { return bandwidth_; }

  void route(Port from, Port to, Route& route) const override {
    go_up_and_down(adapter(from), adapter(to), route);
    route.latency += switch_latency_;
  }

 protected:
  [[nodiscard]] unsigned adapters() const { return nodes_ * rails_; }
  [[nodiscard]] unsigned adapter(Port port) const {
    return static_cast<unsigned>(port.node) * rails_ + static_cast<unsigned>(port.rail);
  }
  void go_up_and_down(std::size_t cable_up, std::size_t cable_down, Route& route) const {
    route.add(2 * cable_up, bandwidth_);
    route.add(2 * cable_down + 1, bandwidth_);
    route.latency += 2 * cable_latency_;
  }

  unsigned nodes_;
  unsigned rails_;
  Bandwidth bandwidth_;
  Time cable_latency_;
  Time switch_latency_;
};

class FatTree final : public Star {
 public:
  FatTree(const System& system, int nodes, int rails)
      : Star(system, nodes, rails),
        hosts_(static_cast<unsigned>(system.get(param::hosts_per_leaf))),
        uplinks_(static_cast<unsigned>(system.get(param::uplinks_per_leaf))),
        by_rail_(system.get(param::rail_optimized)) {}

  [[nodiscard]] std::string describe() const override {
    return fmt::format("{}fat tree, {} and {} per leaf, {} cables, D-mod-k",
                       by_rail_ ? "rail-optimised " : "", counted(hosts_, "node"),
                       counted(uplinks_, "uplink"), format_bandwidth(bandwidth_));
  }
  [[nodiscard]] Census census() const override {
    const std::int64_t leaves = std::int64_t{(nodes_ + hosts_ - 1) / hosts_} * leaves_per_group();
    return {nodes_, leaves + uplinks_, adapters() + leaves * uplinks_};
  }
  [[nodiscard]] LeafGroup leaf_group() const override {
    return {static_cast<int>(hosts_), bandwidth_ * uplinks_ * leaves_per_group()};
  }

  void route(Port from, Port to, Route& route) const override {
    Star::route(from, to, route);
    const std::size_t first_leaf = leaf(from);
    const std::size_t last_leaf = leaf(to);
    if (first_leaf == last_leaf) return;
    // D-mod-k numbers the destinations so that those of one leaf are consecutive.
    const unsigned spine = (by_rail_ ? static_cast<unsigned>(to.node) : adapter(to)) % uplinks_;
    go_up_and_down(adapters() + first_leaf * uplinks_ + spine,
                   adapters() + last_leaf * uplinks_ + spine, route);
    route.latency += 2 * switch_latency_;
  }

 private:
  [[nodiscard]] unsigned leaves_per_group() const { return by_rail_ ? rails_ : 1; }
  [[nodiscard]] unsigned leaf(Port port) const {
    const unsigned group = static_cast<unsigned>(port.node) / hosts_;
    return by_rail_ ? group * rails_ + static_cast<unsigned>(port.rail) : group;
  }

  unsigned hosts_;
  unsigned uplinks_;
  bool by_rail_;
};

}  // namespace

std::unique_ptr<Fabric> generate_fabric(const System& system, int nodes, int rails) {
  if (system.get(param::topology) == "star") return std::make_unique<Star>(system, nodes, rails);
  return std::make_unique<FatTree>(system, nodes, rails);
}

void vet_generated_fabric(const System& system, Warnings& warnings) {
  if (system.get(param::topology) == "fat_tree") {
    if (system.get(param::routing) != "minhop") return;
    throw InputError(
        "{} is minhop, which routes imported fabrics.\n  A generated fat tree takes dmodk.",
        system.cite(param::routing.key));
  }
  for (const std::string_view key :
       {param::hosts_per_leaf.key, param::uplinks_per_leaf.key, param::rail_optimized.key}) {
    if (!system.set_since(key, param::topology.key)) continue;
    warnings.push_back(system.cite(key) + " has no effect, as fabric.topology is star.");
  }
}

}  // namespace collsim
