#pragma once

#include <functional>

#include "models/fabric/fabric.hpp"
#include "models/fabric/routing/routing.hpp"

namespace collsim {

// A regular arrangement of switches. Its paths are numbered and computed, so nothing is stored.
class Topology {
 public:
  using Switch = unsigned;
  // Links between switches. The cth cable that `connect` reports has link 2c leaving its first end,
  // and 2c + 1 its second.
  using Path = std::vector<std::size_t>;
  using Connect = std::function<void(Switch, Switch)>;
  struct Size {
    unsigned nodes = 1;
    unsigned rails = 1;
  };

  virtual ~Topology() = default;
  [[nodiscard]] virtual std::string describe() const = 0;
  [[nodiscard]] virtual std::size_t switches() const = 0;
  [[nodiscard]] virtual std::size_t cables() const = 0;
  virtual void connect(const Connect& cable) const = 0;
  [[nodiscard]] virtual std::string name(Switch chip) const = 0;
  [[nodiscard]] virtual Switch switch_of(Port port) const = 0;

  // paths, trace and default_path take two different switches that both have nodes.
  [[nodiscard]] virtual unsigned paths(Switch from, Switch to) const = 0;
  // Appends the links of path number `index` to `path`.
  virtual void trace(Switch from, Switch to, unsigned index, Path& path) const = 0;
  // The index of the path that static routing takes.
  [[nodiscard]] virtual unsigned default_path(Switch from, Switch to, Port destination) const = 0;
  // If spreading loads all links of a step equally, path 0 can represent all paths. Returns how
  // many links its link at this step represents, or 0 if the topology lacks this symmetry.
  [[nodiscard]] virtual unsigned peers_of_step(std::size_t /*step*/, std::size_t /*steps*/) const {
    return 0;
  }

  [[nodiscard]] virtual Fabric::LeafGroup leaf_group(Bandwidth /*cable*/) const { return {}; }
  [[nodiscard]] virtual std::int64_t bisection_order(NodeId node) const { return number(node); }
};

// Each throws an InputError on an impossible shape.
std::unique_ptr<Topology> make_star(const System& system, Topology::Size size, Routing routing);
std::unique_ptr<Topology> make_fat_tree(const System& system, Topology::Size size, Routing routing);
std::unique_ptr<Topology> make_dragonfly(const System& system, Topology::Size size,
                                         Routing routing);
std::unique_ptr<Topology> make_dragonfly_plus(const System& system, Topology::Size size,
                                              Routing routing);
std::unique_ptr<Topology> make_torus(const System& system, Topology::Size size, Routing routing);
std::unique_ptr<Topology> make_hypercube(const System& system, Topology::Size size,
                                         Routing routing);

// A key's value, or `otherwise` where that is 0.
inline unsigned count_of(const System& system, const Param<int>& key, std::size_t otherwise = 0) {
  const auto value = static_cast<std::size_t>(system.get(key));
  return static_cast<unsigned>(std::min<std::size_t>(value != 0 ? value : otherwise, 1U << 31U));
}

constexpr unsigned divide_up(unsigned total, std::size_t each) {
  return static_cast<unsigned>((total + each - 1) / each);
}

}  // namespace collsim
