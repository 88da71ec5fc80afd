// Kim, Dally, Scott and Abts, ISCA 2008; and for dragonfly+, Shpiner and others, HiPINEB 2017.
#include "models/base/errors.hpp"
#include "models/fabric/params.hpp"
#include "models/fabric/shapes/radix.hpp"
#include "models/fabric/shapes/topology.hpp"

namespace collsim {
namespace {

// The index of a pair of distinct numbers in the order (0, 1), (0, 2), (1, 2), (0, 3) and so on.
std::size_t pair_index(std::size_t a, std::size_t b) {
  const auto [low, high] = std::minmax(a, b);
  return high * (high - 1) / 2 + low;
}

// Counts from 0, skipping `a` and `b`.
unsigned nth_other(unsigned index, unsigned a, unsigned b) {
  if (index >= std::min(a, b)) ++index;
  return index >= std::max(a, b) ? index + 1 : index;
}

// Every pair of groups has the same number of cables, as many as the ports allow. A group's global
// ports go round-robin to the following groups, and each gateway switch has consecutive ports.
// Cables inside groups are numbered first.
class Dragonfly final : public Topology {
 public:
  struct Plan {
    unsigned hosts;  // per leaf
    unsigned leaves;
    unsigned spines;  // none where the leaves are the gateways
    unsigned ports;   // global ports per gateway
    unsigned radix;   // 0 if none applies
  };

  Dragonfly(const System& system, Size size, Routing routing, Plan plan, std::string_view ports_key)
      : plan_(plan),
        groups_(std::max(divide_up(size.nodes, std::size_t{plan.hosts} * plan.leaves),
                         static_cast<unsigned>(system.get(param::groups)))),
        is_valiant_(routing.engine == Routing::valiant && groups_ > 2),
        may_bundle_(!routing.needs_connected_hops),
        rails_(size.rails) {
    if (groups_ == 1) {
      plan_.leaves = divide_up(size.nodes, plan.hosts);
      // The ports that a lone group has to spare double its own cables.
      const unsigned down = plan.hosts * rails_;
      if (!is_plus() && plan_.leaves > 1 && plan.radix > down)
        local_parallel_ = std::clamp((plan.radix - down) / (plan_.leaves - 1), 1U, down);
      return;
    }
    const std::size_t ports = std::size_t{gateways()} * plan.ports;
    parallel_ = static_cast<unsigned>(ports / (groups_ - 1));
    if (parallel_ > 0) return;
    throw InputError("{} gives a group {} to other groups, too few to join the {} groups that {}.",
                     system.cite(ports_key), counted(ports, "cable"), groups_,
                     std::cmp_equal(groups_, system.get(param::groups))
                         ? "fabric.groups asks for"
                         : fmt::format("{} nodes need", size.nodes));
  }

  [[nodiscard]] std::string describe() const override {
    const std::string group =
        is_plus() ? fmt::format("{} and {}", counted(plan_.leaves, "leaf", "leaves"),
                                counted(plan_.spines, "spine"))
                  : counted(plan_.leaves, "switch", "switches");
    return fmt::format("dragonfly{}, {} of {}, {} per {}, {} between groups", is_plus() ? "+" : "",
                       counted(groups_, "group"), group, counted(plan_.hosts, "node"),
                       is_plus() ? "leaf" : "switch", counted(parallel_, "cable"));
  }
  [[nodiscard]] std::size_t switches() const override { return std::size_t{groups_} * members(); }
  [[nodiscard]] std::size_t cables() const override { return global_cable(0, groups_, 0); }
  [[nodiscard]] std::size_t max_ports() const override {
    const std::size_t global = std::min(plan_.ports, parallel_ * (groups_ - 1));
    const std::size_t down = std::size_t{plan_.hosts} * rails_;
    if (is_plus()) return std::max(down + plan_.spines, plan_.leaves + global);
    return down + std::size_t{plan_.leaves - 1} * local_parallel_ + global;
  }

  void connect(const Connect& cable) const override {
    for (Switch first = 0; first < switches(); first += members()) {
      for (unsigned high = is_plus() ? plan_.leaves : 1; high < members(); ++high) {
        for (unsigned low = 0; low < std::min(high, plan_.leaves) * local_parallel_; ++low)
          cable(first + low / local_parallel_, first + high);
      }
    }
    for (unsigned high = 1; high < groups_; ++high) {
      for (unsigned low = 0; low < high; ++low) {
        for (unsigned parallel_index = 0; parallel_index < parallel_; ++parallel_index)
          cable(gateway(low, high, parallel_index), gateway(high, low, parallel_index));
      }
    }
  }

  [[nodiscard]] std::string name(Switch chip) const override {
    const unsigned member = chip % members();
    if (member >= plan_.leaves)
      return fmt::format("group{}.spine{}", group_of(chip), member - plan_.leaves);
    return fmt::format("group{}.{}{}", group_of(chip), is_plus() ? "leaf" : "switch", member);
  }

  [[nodiscard]] Switch switch_of(Port port) const override {
    const unsigned leaf = static_cast<unsigned>(port.node) / plan_.hosts;
    return leaf / plan_.leaves * members() + leaf % plan_.leaves;
  }

  // Valiant routing has paths through every other group.
  [[nodiscard]] unsigned paths(Switch from, Switch to) const override {
    if (group_of(from) == group_of(to)) return is_plus() ? plan_.spines : local_parallel_;
    return is_valiant_ ? detours(from, to) : parallel_;
  }

  void trace(Switch from, Switch to, unsigned index, Path& path) const override {
    if (group_of(from) == group_of(to)) {
      go_within_group(from, to, index, path);
    } else if (is_valiant_) {
      trace_detour(from, to, index, path);
    } else {
      go_within_group(leave_for(group_of(to), from, index, path), to, index, path);
    }
  }

  [[nodiscard]] bool has_detours() const override {
    return groups_ > 2 || (!is_plus() && plan_.leaves > 2);
  }

  // A detour passes through a third group, or within a group through a third switch.
  [[nodiscard]] unsigned detours(Switch from, Switch to) const override {
    if (group_of(from) != group_of(to)) return parallel_ * (groups_ - 2);
    return is_plus() ? 0 : local_parallel_ * (plan_.leaves - 2);
  }

  void trace_detour(Switch from, Switch to, unsigned index, Path& path) const override {
    if (group_of(from) == group_of(to)) {
      const Switch middle =
          nth_other(group_of(from) * members() + index / local_parallel_, from, to);
      go_within_group(from, middle, index, path);
      go_within_group(middle, to, index, path);
      return;
    }
    // Traffic may leave the third group by any of its cables. Each switch shifts the choice
    // differently, so that together they use the cables within that group evenly.
    const unsigned shift = from % members() * parallel_ / plan_.leaves;
    const Switch entry =
        leave_for(nth_other(index / parallel_, group_of(from), group_of(to)), from, index, path);
    go_within_group(leave_for(group_of(to), entry, index + shift, path), to, index, path);
  }

  [[nodiscard]] std::unique_ptr<Symmetry> symmetry(
      std::span<const std::size_t> faulty_cables) const override {
    if (!may_bundle_ || !faulty_cables.empty()) return nullptr;
    return std::make_unique<Bundles>(*this);
  }

  [[nodiscard]] std::optional<int> position_of(NodeId node) const override {
    return static_cast<int>(group_of(switch_of({node})));
  }

  // Chosen by destination, preferring the switch's own cables to the destination's group.
  [[nodiscard]] unsigned default_path(Switch from, Switch to, Port destination) const override {
    const unsigned digits =
        static_cast<unsigned>(destination.node) * rails_ + static_cast<unsigned>(destination.rail);
    if (!is_plus() && group_of(from) != group_of(to)) {
      const auto cables_before = [&](unsigned member) {
        const unsigned offset = offset_of(group_of(from), group_of(to));
        return std::min(parallel_,
                        divide_up(std::max(member * plan_.ports, offset) - offset, groups_ - 1));
      };
      const unsigned first = cables_before(from % members());
      const unsigned own = cables_before(from % members() + 1) - first;
      if (own > 0) return first + digits % own;
    }
    return digits % paths(from, to);
  }

  [[nodiscard]] Fabric::LeafGroup leaf_group(Bandwidth cable) const override {
    if (groups_ > 1)
      return {static_cast<int>(plan_.hosts * plan_.leaves), cable * parallel_ * (groups_ - 1)};
    return {
        static_cast<int>(plan_.hosts),
        cable * std::max({is_plus() ? plan_.spines : (plan_.leaves - 1) * local_parallel_, 1U})};
  }

 private:
  // The first of the cables between two groups stands for all of them.
  class Bundles final : public Symmetry {
   public:
    explicit Bundles(const Dragonfly& dragonfly) : dragonfly_(dragonfly) {}

    void classify_paths(Switch from, Switch to, std::vector<PathClass>& classes) const override {
      for (unsigned index = 0; index < dragonfly_.paths(from, to); ++index)
        classes.push_back({index, 1});
    }
    [[nodiscard]] LinkClass class_of(std::size_t link) const override {
      const std::size_t first = dragonfly_.groups_ * dragonfly_.local_cables();
      if (link / 2 < first) return {link, 1};
      return {link - 2 * ((link / 2 - first) % dragonfly_.parallel_), dragonfly_.parallel_};
    }

   private:
    const Dragonfly& dragonfly_;
  };

  [[nodiscard]] bool is_plus() const { return plan_.spines > 0; }
  [[nodiscard]] unsigned members() const { return plan_.leaves + plan_.spines; }
  [[nodiscard]] unsigned gateways() const { return is_plus() ? plan_.spines : plan_.leaves; }
  [[nodiscard]] unsigned group_of(Switch chip) const { return chip / members(); }
  [[nodiscard]] unsigned offset_of(unsigned group, unsigned other) const {
    return (other + groups_ - group - 1) % groups_;
  }
  [[nodiscard]] Switch gateway(unsigned group, unsigned other, unsigned parallel_index) const {
    const unsigned port = parallel_index * (groups_ - 1) + offset_of(group, other);
    return (group + 1) * members() - gateways() + port / plan_.ports;
  }
  [[nodiscard]] std::size_t local_cables() const {
    return is_plus() ? std::size_t{plan_.leaves} * plan_.spines
                     : pair_index(0, plan_.leaves) * local_parallel_;
  }
  [[nodiscard]] std::size_t global_cable(unsigned group, unsigned other,
                                         unsigned parallel_index) const {
    return groups_ * local_cables() + pair_index(group, other) * parallel_ + parallel_index;
  }

  Switch leave_for(unsigned other, Switch from, unsigned index, Path& path) const {
    const unsigned own = group_of(from);
    const unsigned parallel_index = index % parallel_;
    go_within_group(from, gateway(own, other, parallel_index), index, path);
    path.push_back(2 * global_cable(own, other, parallel_index) + (own < other ? 0 : 1));
    return gateway(other, own, parallel_index);  // NOLINT(readability-suspicious-call-argument)
  }

  // In a dragonfly+, two leaves meet at a spine, and two spines at a leaf.
  void go_within_group(Switch from, Switch to, unsigned index, Path& path) const {
    if (from == to) return;
    const auto [low, high] = std::minmax({from % members(), to % members()});
    if (is_plus() && (low < plan_.leaves) == (high < plan_.leaves)) {
      const Switch middle =
          group_of(from) * members() +
          (low < plan_.leaves ? plan_.leaves + index % plan_.spines : index % plan_.leaves);
      go_within_group(from, middle, index, path);
      go_within_group(middle, to, index, path);
      return;
    }
    const std::size_t cable =
        is_plus() ? std::size_t{high - plan_.leaves} * plan_.leaves + low
                  : pair_index(low, high) * local_parallel_ + index % local_parallel_;
    path.push_back(2 * (group_of(from) * local_cables() + cable) + (from < to ? 0 : 1));
  }

  Plan plan_;
  unsigned groups_;
  bool is_valiant_;
  bool may_bundle_;
  unsigned rails_;
  unsigned parallel_ = 0;        // cables between two groups
  unsigned local_parallel_ = 1;  // and between two switches of a group
};

}  // namespace

std::unique_ptr<Topology> make_dragonfly(const System& system, Topology::Size size,
                                         Routing routing) {
  // A balanced switch has p ports for hosts, 2p - 1 for its group, and p for other groups.
  const Radix radix(system);
  const bool is_from_radix =
      radix.is_users() || (radix.ports() != 0 && !radix.is_given(param::hosts_per_leaf));
  const unsigned quarter = (radix.ports() + 1) / 4;
  const unsigned hosts = is_from_radix ? radix.count(param::hosts_per_leaf, quarter / size.rails)
                                       : static_cast<unsigned>(system.get(param::hosts_per_leaf));
  const std::size_t p = is_from_radix ? quarter : hosts;
  const Dragonfly::Plan plan{hosts, radix.count(param::switches_per_group, 2 * p), 0,
                             radix.count(param::global_links, radix.uplinks_for(p)),
                             is_from_radix ? radix.ports() : 0};
  return std::make_unique<Dragonfly>(system, size, routing, plan, param::global_links.key);
}

std::unique_ptr<Topology> make_dragonfly_plus(const System& system, Topology::Size size,
                                              Routing routing) {
  const Radix radix(system);
  const auto [hosts, spines] = radix.leaf(size.rails);
  const unsigned leaves =
      radix.count(param::leaves_per_pod, radix.ports() != 0 ? radix.ports() / 2 : spines);
  const Dragonfly::Plan plan{hosts, leaves, spines, radix.count(param::uplinks_per_spine, leaves),
                             radix.ports()};
  return std::make_unique<Dragonfly>(system, size, routing, plan, param::uplinks_per_spine.key);
}

}  // namespace collsim
