#include "models/fabric/shapes/fat_tree_plan.hpp"

#include "models/base/errors.hpp"
#include "models/fabric/params.hpp"
#include "models/fabric/shapes/radix.hpp"
#include "models/machine/disturbance_params.hpp"

namespace collsim {
namespace {

using Level = FatTreePlan::Level;

constexpr std::size_t max_levels = 4;

// A job on a preset is part of a larger machine. If a fault strikes a spine or a core, the tree has
// all those of that machine, so that neither the name nor the loss depends on the job's size.
bool has_every_top_switch(const System& system, const Radix& radix) {
  return !radix.is_users() &&
         std::ranges::any_of(std::array{&param::failed, &param::slowed}, [&](const auto* key) {
           const System::Entry* faults = system.find(key->key);
           return faults != nullptr &&
                  (contains(faults->text, "spine") || contains(faults->text, "core"));
         });
}

// 0 if the tree is to have as few as the radix allows.
std::size_t levels_asked(const Radix& radix) {
  if (radix.is_given(param::levels)) return radix.count(param::levels, 0);
  if (radix.ports() == 0) return 2;
  if (!radix.is_given(param::spines)) return 0;
  return radix.is_given(param::leaves_per_pod) || radix.is_given(param::cores) ? 0 : 2;
}

// A preset stands for part of a larger machine, so its leaves keep half their ports for uplinks.
bool fits_one_switch(const Radix& radix, Topology::Size size) {
  return radix.is_users() && radix.taper() == 1 && !radix.is_given(param::hosts_per_leaf) &&
         !radix.is_given(param::uplinks_per_leaf) &&
         std::size_t{size.nodes} * size.rails <= radix.ports();
}

// The different switches that a switch's uplinks go to, if a key gives them.
std::optional<unsigned> parents_given(const System& system, const Radix& radix,
                                      const std::vector<Level>& levels) {
  const Level& level = levels.back();
  if (levels.size() == 1 && radix.is_given(param::spines)) {
    const unsigned spines = radix.count(param::spines, 0);
    if (level.uplinks % spines == 0) return spines;
    throw InputError("{} is {}, which does not divide a leaf's {} uplinks evenly.",
                     system.cite(param::spines.key), spines, level.uplinks);
  }
  if (levels.size() != 2 || !radix.is_given(param::cores)) return std::nullopt;
  const unsigned cores = radix.count(param::cores, 0);
  const std::size_t pod_uplinks = level.width * level.uplinks;
  if (cores % level.width == 0 && pod_uplinks % cores == 0)
    return static_cast<unsigned>(cores / level.width);
  throw InputError(
      "{} is {}, but must be a multiple of a pod's {} spines, and divide its {} uplinks evenly.",
      system.cite(param::cores.key), cores, level.width, pod_uplinks);
}

// A switch at the top takes as many cables from each block below as it has ports for.
Level top_above(Level& level, unsigned ports, std::optional<unsigned> parents) {
  level.parents =
      parents.value_or(divide_up(level.uplinks, std::max<std::size_t>(1, ports / level.blocks)));
  return {1, level.width * level.parents, level.leaves * level.blocks};
}

// Any other switch has half its ports down, and as many up.
Level middle_above(Level& level, const Radix& radix, std::optional<unsigned> parents) {
  level.parents = parents.value_or(level.uplinks);
  const std::size_t parallel = level.uplinks / level.parents;
  const bool is_leaf = level.first_switch == 0;
  std::size_t children = radix.ports() == 0 ? level.uplinks : radix.ports() / 2 / parallel;
  children =
      is_leaf ? radix.count(param::leaves_per_pod, children) : std::max<std::size_t>(1, children);
  const std::size_t downlinks = children * parallel;
  return {divide_up(static_cast<unsigned>(level.blocks), children), level.width * level.parents,
          level.leaves * children,
          is_leaf ? radix.count(param::uplinks_per_spine, downlinks)
                  : static_cast<unsigned>(downlinks)};
}

}  // namespace

FatTreePlan::FatTreePlan(const System& system, Topology::Size size)
    : by_rail(system.get(param::rail_optimized) && size.rails > 1) {
  const Radix radix(system);
  const std::size_t asked = levels_asked(radix);
  if (asked == 1 || (asked == 0 && !by_rail && fits_one_switch(radix, size))) {
    by_rail = false;
    hosts = size.nodes;
    levels.emplace_back();
    return;
  }
  const Radix::Leaf leaf = radix.leaf(by_rail ? 1 : size.rails);
  hosts = leaf.hosts;
  const bool is_whole = has_every_top_switch(system, radix);
  const std::size_t leaves = std::size_t{divide_up(size.nodes, hosts)} * (by_rail ? size.rails : 1);
  levels.push_back(
      {.blocks = leaves, .uplinks = asked == 0 && leaves == 1 && !is_whole ? 0 : leaf.uplinks});
  while (levels.back().uplinks > 0) {
    Level& level = levels.back();
    const bool is_below_top =
        asked != 0 ? levels.size() + 1 == asked
                   : level.blocks <= radix.ports() || levels.size() + 1 == max_levels;
    const std::optional<unsigned> parents = parents_given(system, radix, levels);
    Level above = is_below_top ? top_above(level, is_whole ? 0 : radix.ports(), parents)
                               : middle_above(level, radix, parents);
    if (static_cast<double>(level.switches()) * level.uplinks > INT32_MAX)
      throw InputError("{}: the fat tree has too many cables to number.", printable(system.name));
    above.first_switch = level.first_switch + level.switches();
    above.first_cable = level.first_cable + level.switches() * level.uplinks;
    levels.push_back(above);
  }
}

}  // namespace collsim
