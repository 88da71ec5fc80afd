#include "models/base/errors.hpp"
#include "models/fabric/params.hpp"
#include "models/fabric/shapes/topology.hpp"

namespace collsim {
namespace {

// Switches are numbered leaves first, then each pod's spines, then the cores. Uplink u of a leaf
// goes to spine u mod spines. Spine s of every pod connects to the same set of cores, round-robin
// by its uplink v. Path (u, v) uses the same u and v going up and down. A two-level tree is one
// pod.
class FatTree final : public Topology {
 public:
  FatTree(const System& system, Size size, Routing routing)
      : size_(size),
        is_round_robin_(routing.engine != Routing::dmodk),
        by_rail_(system.get(param::rail_optimized)),
        hosts_(count_of(system, param::hosts_per_leaf)),
        uplinks_(count_of(system, param::uplinks_per_leaf)),
        spines_(count_of(system, param::spines, uplinks_)),
        leaves_(divide_up(size.nodes, hosts_) * (by_rail_ ? size.rails : 1)),
        pod_leaves_(leaves_) {
    if (uplinks_ % spines_ != 0) {
      throw InputError("{} is {}, which does not divide a leaf's {} uplinks evenly.",
                       system.cite(param::spines.key), spines_, uplinks_);
    }
    if (system.get(param::levels) == 2) return;
    pod_leaves_ = count_of(system, param::leaves_per_pod, uplinks_);
    spine_uplinks_ =
        count_of(system, param::uplinks_per_spine, std::size_t{pod_leaves_} * uplinks_ / spines_);
    const std::size_t pod_uplinks = std::size_t{spines_} * spine_uplinks_;
    const unsigned cores = count_of(system, param::cores, pod_uplinks);
    if (system.get(param::cores) != 0 && (cores % spines_ != 0 || pod_uplinks % cores != 0)) {
      throw InputError(
          "{} is {}, but must be a multiple of a pod's {} spines, and divide its {} uplinks "
          "evenly.",
          system.cite(param::cores.key), cores, spines_, pod_uplinks);
    }
    cores_per_spine_ = cores / spines_;
  }

  [[nodiscard]] std::string describe() const override {
    std::string text =
        fmt::format("{}fat tree, {} and {} per leaf", by_rail_ ? "rail-optimised " : "",
                    counted(hosts_, "node"), counted(uplinks_, "uplink"));
    if (spine_uplinks_ == 0) return text;
    return text + fmt::format(", {} of {} and {}, {} per spine", counted(pods(), "pod"),
                              counted(pod_leaves_, "leaf", "leaves"), counted(spines_, "spine"),
                              counted(spine_uplinks_, "uplink"));
  }
  [[nodiscard]] std::size_t switches() const override {
    return first_core() + std::size_t{spines_} * cores_per_spine_;
  }
  [[nodiscard]] std::size_t cables() const override { return spine_cable(pods(), 0, 0); }

  void connect(const Connect& cable) const override {
    for (unsigned leaf = 0; leaf < leaves_; ++leaf) {
      for (unsigned u = 0; u < uplinks_; ++u)
        cable(leaf, leaves_ + leaf / pod_leaves_ * spines_ + u % spines_);
    }
    for (unsigned spine = 0; spine < pods() * spines_; ++spine) {
      for (unsigned v = 0; v < spine_uplinks_; ++v) {
        cable(leaves_ + spine, static_cast<Switch>(first_core()) +
                                   spine % spines_ * cores_per_spine_ + v % cores_per_spine_);
      }
    }
  }

  [[nodiscard]] std::string name(Switch chip) const override {
    if (chip < leaves_) return fmt::format("leaf{}", chip);
    return chip < first_core() ? fmt::format("spine{}", chip - leaves_)
                               : fmt::format("core{}", chip - first_core());
  }

  [[nodiscard]] Switch switch_of(Port port) const override {
    const unsigned group = static_cast<unsigned>(port.node) / hosts_;
    return by_rail_ ? group * size_.rails + static_cast<unsigned>(port.rail) : group;
  }

  [[nodiscard]] unsigned paths(Switch from, Switch to) const override {
    return share_a_pod(from, to) ? uplinks_ : uplinks_ * spine_uplinks_;
  }

  void trace(Switch from, Switch to, unsigned index, Path& path) const override {
    const bool is_local = share_a_pod(from, to);
    const unsigned u = is_local ? index : index % uplinks_;
    path.push_back(2 * (std::size_t{from} * uplinks_ + u));
    if (!is_local) {
      path.push_back(2 * spine_cable(from / pod_leaves_, u % spines_, index / uplinks_));
      path.push_back(2 * spine_cable(to / pod_leaves_, u % spines_, index / uplinks_) + 1);
    }
    path.push_back(2 * (std::size_t{to} * uplinks_ + u) + 1);
  }

  // D-mod-k takes a digit of the destination at each level. Minhop and up/down, which allow the
  // same paths here, assign remote destinations to a switch's uplinks round-robin.
  [[nodiscard]] unsigned default_path(Switch from, Switch to, Port destination) const override {
    const auto node = static_cast<unsigned>(destination.node);
    const unsigned adapter = node * size_.rails + static_cast<unsigned>(destination.rail);
    if (!is_round_robin_ && share_a_pod(from, to)) return (by_rail_ ? node : adapter) % uplinks_;

    const std::size_t per_leaf = by_rail_ ? hosts_ : std::size_t{hosts_} * size_.rails;
    const std::size_t place = by_rail_ ? to * per_leaf + node % hosts_ : adapter;
    const std::size_t dealt = place - (to > from ? per_leaf : 0);
    const std::size_t u =
        (is_round_robin_ ? dealt : std::size_t{by_rail_ ? node : adapter}) % uplinks_;
    if (share_a_pod(from, to)) return static_cast<unsigned>(u);
    const std::size_t dealt_above = place - (to > from ? per_leaf * pod_leaves_ : 0);
    return static_cast<unsigned>(
        u + uplinks_ * ((is_round_robin_ ? dealt_above : place / spines_) % spine_uplinks_));
  }

  [[nodiscard]] unsigned peers_of_step(std::size_t step, std::size_t steps) const override {
    return step == 0 || step + 1 == steps ? uplinks_ : spines_ * spine_uplinks_;
  }

  [[nodiscard]] Fabric::LeafGroup leaf_group(Bandwidth cable) const override {
    double uplinks = uplinks_;
    if (pods() > 1) uplinks = std::min(uplinks, 1.0 * spines_ * spine_uplinks_ / pod_leaves_);
    return {static_cast<int>(hosts_), cable * uplinks * (by_rail_ ? size_.rails : 1)};
  }

 private:
  [[nodiscard]] unsigned pods() const { return divide_up(leaves_, pod_leaves_); }
  [[nodiscard]] std::size_t first_core() const { return leaves_ + std::size_t{pods()} * spines_; }
  [[nodiscard]] bool share_a_pod(Switch a, Switch b) const {
    return spine_uplinks_ == 0 || a / pod_leaves_ == b / pod_leaves_;
  }
  [[nodiscard]] std::size_t spine_cable(std::size_t pod, unsigned spine, unsigned v) const {
    return std::size_t{leaves_} * uplinks_ + (pod * spines_ + spine) * spine_uplinks_ + v;
  }

  Size size_;
  bool is_round_robin_;
  bool by_rail_;
  unsigned hosts_;
  unsigned uplinks_;
  unsigned spines_;
  unsigned leaves_;
  unsigned pod_leaves_;
  unsigned spine_uplinks_ = 0;
  unsigned cores_per_spine_ = 0;
};

}  // namespace

std::unique_ptr<Topology> make_fat_tree(const System& system, Topology::Size size,
                                        Routing routing) {
  return std::make_unique<FatTree>(system, size, routing);
}

}  // namespace collsim
