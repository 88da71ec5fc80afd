// Kim, Dally, Scott and Abts, ISCA 2008; and for dragonfly+, Shpiner and others, HiPINEB 2017.
#include "models/base/errors.hpp"
#include "models/fabric/params.hpp"
#include "models/fabric/shapes/topology.hpp"

namespace collsim {
namespace {

// The index of a pair of distinct numbers in the order (0, 1), (0, 2), (1, 2), (0, 3) and so on.
std::size_t pair_index(std::size_t a, std::size_t b) {
  const auto [low, high] = std::minmax(a, b);
  return high * (high - 1) / 2 + low;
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
  };

  Dragonfly(const System& system, Size size, Routing routing, Plan plan, std::string_view ports_key)
      : plan_(plan),
        groups_(divide_up(size.nodes, std::size_t{plan.hosts} * plan.leaves)),
        detours_(routing.engine == Routing::valiant && groups_ > 2),
        rails_(size.rails) {
    if (groups_ == 1) {
      plan_.leaves = divide_up(size.nodes, plan.hosts);
      return;
    }
    const std::size_t ports = std::size_t{gateways()} * plan.ports;
    parallel_ = static_cast<unsigned>(ports / (groups_ - 1));
    if (parallel_ > 0) return;
    throw InputError(
        "{} gives a group {} to other groups, too few to join the {} groups that {} nodes need.",
        system.cite(ports_key), counted(ports, "cable"), groups_, size.nodes);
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

  void connect(const Connect& cable) const override {
    for (Switch first = 0; first < switches(); first += members()) {
      for (unsigned high = is_plus() ? plan_.leaves : 1; high < members(); ++high) {
        for (unsigned low = 0; low < std::min(high, plan_.leaves); ++low)
          cable(first + low, first + high);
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
    if (group_of(from) == group_of(to)) return std::max(plan_.spines, 1U);
    return detours_ ? parallel_ * (groups_ - 2) : parallel_;
  }

  void trace(Switch from, Switch to, unsigned index, Path& path) const override {
    const unsigned last = group_of(to);
    if (group_of(from) != last) {
      if (detours_) {
        unsigned middle = index / parallel_;
        for (const unsigned end :
             {std::min(group_of(from), last), std::max(group_of(from), last)}) {
          if (middle >= end) ++middle;
        }
        from = leave_for(middle, from, index, path);
      }
      from = leave_for(last, from, index, path);
    }
    go_within_group(from, to, index, path);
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
    return {static_cast<int>(plan_.hosts),
            cable * std::max({is_plus() ? plan_.spines : plan_.leaves - 1, 1U})};
  }

 private:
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
    return is_plus() ? std::size_t{plan_.leaves} * plan_.spines : pair_index(0, plan_.leaves);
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
        is_plus() ? std::size_t{high - plan_.leaves} * plan_.leaves + low : pair_index(low, high);
    path.push_back(2 * (group_of(from) * local_cables() + cable) + (from < to ? 0 : 1));
  }

  Plan plan_;
  unsigned groups_;
  bool detours_;
  unsigned rails_;
  unsigned parallel_ = 0;  // cables between two groups
};

}  // namespace

std::unique_ptr<Topology> make_dragonfly(const System& system, Topology::Size size,
                                         Routing routing) {
  const unsigned hosts = count_of(system, param::hosts_per_leaf);
  const Dragonfly::Plan plan{hosts,
                             count_of(system, param::switches_per_group, std::size_t{2} * hosts), 0,
                             count_of(system, param::global_links, hosts)};
  return std::make_unique<Dragonfly>(system, size, routing, plan, param::global_links.key);
}

std::unique_ptr<Topology> make_dragonfly_plus(const System& system, Topology::Size size,
                                              Routing routing) {
  const unsigned spines = count_of(system, param::uplinks_per_leaf);
  const unsigned leaves = count_of(system, param::leaves_per_pod, spines);
  const Dragonfly::Plan plan{count_of(system, param::hosts_per_leaf), leaves, spines,
                             count_of(system, param::uplinks_per_spine, leaves)};
  return std::make_unique<Dragonfly>(system, size, routing, plan, param::uplinks_per_spine.key);
}

}  // namespace collsim
