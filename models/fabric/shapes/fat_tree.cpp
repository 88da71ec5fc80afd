#include "models/base/errors.hpp"
#include "models/fabric/shapes/fat_tree_symmetry.hpp"

namespace collsim {
namespace {

// Switches and cables are numbered level by level. Switch i of every block connects to the same
// parents, so a path is one choice of uplink at each level, which it repeats on the way down. The
// choice at the leaves is the lowest digit of the path's index.
class FatTree final : public Topology {
 public:
  FatTree(const System& system, Size size, Routing routing)
      : size_(size), is_round_robin_(routing.engine != Routing::dmodk), plan_(system, size) {}

  [[nodiscard]] std::string describe() const override {
    if (levels_.size() == 1) return "fat tree of one switch";
    std::string text =
        fmt::format("{}fat tree, {} and {} per leaf", plan_.by_rail ? "rail-optimised " : "",
                    counted(plan_.hosts, "node"), counted(levels_[0].uplinks, "uplink"));
    const Level& pods = levels_[1];
    if (levels_.size() == 2) return text + ", " + counted(pods.width, "spine");
    text += fmt::format(", {} of {} and {}, {} per spine", counted(pods.blocks, "pod"),
                        counted(pods.leaves, "leaf", "leaves"), counted(pods.width, "spine"),
                        counted(pods.uplinks, "uplink"));
    text += ", " + counted(levels_[2].switches(), "core");
    if (levels_.size() == 3) return text;
    return text + " and " + counted(levels_[3].switches(), "supercore");
  }
  [[nodiscard]] std::size_t switches() const override {
    return levels_.back().first_switch + levels_.back().switches();
  }
  [[nodiscard]] std::size_t cables() const override { return levels_.back().first_cable; }

  [[nodiscard]] std::size_t max_ports() const override {
    std::size_t most = levels_[0].uplinks + std::min(plan_.hosts, size_.nodes) * ports_of_node();
    for (std::size_t at = 1; at < levels_.size(); ++at) {
      const Level& below = levels_[at - 1];
      const std::size_t children = std::min(below.blocks, levels_[at].leaves / below.leaves);
      most =
          std::max(most, levels_[at].uplinks + children * divide_up(below.uplinks, below.parents));
    }
    return most;
  }

  void connect(const Connect& cable) const override {
    for (std::size_t at = 0; at + 1 < levels_.size(); ++at) {
      const Level& level = levels_[at];
      const Level& above = levels_[at + 1];
      for (std::size_t chip = 0; chip < level.switches(); ++chip) {
        const std::size_t block = chip / level.width * level.leaves / above.leaves;
        const std::size_t first_parent =
            above.first_switch + block * above.width + chip % level.width * level.parents;
        for (unsigned uplink = 0; uplink < level.uplinks; ++uplink) {
          cable(static_cast<Switch>(level.first_switch + chip),
                static_cast<Switch>(first_parent + uplink % level.parents));
        }
      }
    }
  }

  [[nodiscard]] std::string name(Switch chip) const override {
    constexpr std::array kinds{"leaf", "spine", "core", "supercore"};
    std::size_t level = levels_.size() - 1;
    while (chip < levels_[level].first_switch) --level;
    return fmt::format("{}{}", kinds.at(level), chip - levels_[level].first_switch);
  }

  [[nodiscard]] Switch switch_of(Port port) const override {
    const unsigned group = static_cast<unsigned>(port.node) / plan_.hosts;
    return plan_.by_rail ? group * size_.rails + static_cast<unsigned>(port.rail) : group;
  }

  [[nodiscard]] unsigned paths(Switch from, Switch to) const override {
    unsigned paths = 1;
    for (const Level& level : levels_left(from, to)) paths *= level.uplinks;
    return paths;
  }

  void trace(Switch from, Switch to, unsigned index, Path& path) const override {
    const std::span<const Level> levels = levels_left(from, to);
    std::size_t up = path.size();
    path.resize(up + 2 * levels.size());
    std::size_t down = path.size();
    std::size_t within_block = 0;
    for (const Level& level : levels) {
      const unsigned uplink = index % level.uplinks;
      const auto cable_above = [&](Switch leaf) {
        const std::size_t block = leaf / static_cast<unsigned>(level.leaves);
        return level.first_cable + (block * level.width + within_block) * level.uplinks + uplink;
      };
      path[up++] = 2 * cable_above(from);
      path[--down] = 2 * cable_above(to) + 1;
      within_block = within_block * level.parents + uplink % level.parents;
      index /= level.uplinks;
    }
  }

  // D-mod-k takes a digit of the destination at each level. Minhop and up/down, which allow the
  // same paths here, assign remote destinations to a switch's uplinks round-robin.
  [[nodiscard]] unsigned default_path(Switch from, Switch to, Port destination) const override {
    const auto node = static_cast<unsigned>(destination.node);
    const unsigned adapter = node * size_.rails + static_cast<unsigned>(destination.rail);
    const std::size_t per_leaf = plan_.hosts * ports_of_node();
    const std::size_t place = plan_.by_rail ? to * per_leaf + node % plan_.hosts : adapter;
    unsigned index = 0;
    unsigned stride = 1;
    for (const Level& level : levels_left(from, to)) {
      std::size_t digits = 0;
      if (is_round_robin_) {
        digits = place - (to > from ? per_leaf * level.leaves : 0);
      } else {
        digits = plan_.by_rail && level.first_switch == 0 ? node : place / level.width;
      }
      index += stride * static_cast<unsigned>(digits % level.uplinks);
      stride *= level.uplinks;
    }
    return index;
  }

  // A small tree with faults lists every link, so that --explain can show each one's load.
  [[nodiscard]] std::unique_ptr<Symmetry> symmetry(
      std::span<const std::size_t> faulty_cables) const override {
    constexpr unsigned few_paths = 128;
    if (!faulty_cables.empty() && paths(0, static_cast<Switch>(levels_[0].blocks - 1)) <= few_paths)
      return nullptr;
    return fat_tree_symmetry(plan_, faulty_cables);
  }

  [[nodiscard]] Fabric::LeafGroup leaf_group(Bandwidth cable) const override {
    if (levels_.size() == 1) return {};
    double uplinks = levels_[0].uplinks;
    for (const Level& level : levels_) {
      if (level.blocks > 1)
        uplinks = std::min(uplinks, static_cast<double>(level.width * level.uplinks) /
                                        static_cast<double>(level.leaves));
    }
    return {static_cast<int>(plan_.hosts), cable * uplinks * (plan_.by_rail ? size_.rails : 1)};
  }

 private:
  using Level = FatTreePlan::Level;

  // On one leaf.
  [[nodiscard]] std::size_t ports_of_node() const { return plan_.by_rail ? 1 : size_.rails; }

  // The levels whose uplinks a path between two leaves takes.
  [[nodiscard]] std::span<const Level> levels_left(Switch from, Switch to) const {
    std::size_t count = 1;
    while (count + 1 < levels_.size() && from / levels_[count].leaves != to / levels_[count].leaves)
      ++count;
    return std::span(levels_).first(count);
  }

  Size size_;
  bool is_round_robin_;
  FatTreePlan plan_;
  const std::vector<Level>& levels_ = plan_.levels;
};

}  // namespace

std::unique_ptr<Topology> make_fat_tree(const System& system, Topology::Size size,
                                        Routing routing) {
  return std::make_unique<FatTree>(system, size, routing);
}

}  // namespace collsim
