#pragma once

#include <functional>
#include <span>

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

  // An even spread loads many links equally, whatever the traffic. One of them can then stand for
  // all, which keeps a route short.
  class Symmetry {
   public:
    struct PathClass {
      unsigned index;  // of one path
      double paths;
    };
    struct LinkClass {
      std::size_t link;
      unsigned links;
    };

    virtual ~Symmetry() = default;
    // Appends one entry for each class of the paths.
    virtual void classify_paths(Switch from, Switch to, std::vector<PathClass>& classes) const = 0;
    [[nodiscard]] virtual LinkClass class_of(std::size_t link) const = 0;
  };

  virtual ~Topology() = default;
  [[nodiscard]] virtual std::string describe() const = 0;
  [[nodiscard]] virtual std::size_t switches() const = 0;
  [[nodiscard]] virtual std::size_t cables() const = 0;
  // The most that any switch has in use.
  [[nodiscard]] virtual std::size_t max_ports() const = 0;
  virtual void connect(const Connect& cable) const = 0;
  [[nodiscard]] virtual std::string name(Switch chip) const = 0;
  [[nodiscard]] virtual Switch switch_of(Port port) const = 0;

  // paths, trace and default_path take two different switches that both have nodes.
  [[nodiscard]] virtual unsigned paths(Switch from, Switch to) const = 0;
  // Appends the links of path number `index` to `path`.
  virtual void trace(Switch from, Switch to, unsigned index, Path& path) const = 0;
  // The index of the path that static routing takes.
  [[nodiscard]] virtual unsigned default_path(Switch from, Switch to, Port destination) const = 0;
  // What symmetry the faulty cables leave. Null for none.
  [[nodiscard]] virtual std::unique_ptr<Symmetry> symmetry(
      std::span<const std::size_t> /*faulty_cables*/) const {
    return nullptr;
  }
  // The paths that adaptive routing can add to the minimal ones, numbered like those.
  [[nodiscard]] virtual bool has_detours() const { return false; }
  [[nodiscard]] virtual unsigned detours(Switch /*from*/, Switch /*to*/) const { return 0; }
  virtual void trace_detour(Switch /*from*/, Switch /*to*/, unsigned /*index*/,
                            Path& /*path*/) const {}

  // As in Fabric.
  [[nodiscard]] virtual std::vector<int> torus_dimensions() const { return {}; }
  [[nodiscard]] virtual std::optional<int> position_of(NodeId /*node*/) const {
    return std::nullopt;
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

constexpr unsigned divide_up(unsigned total, std::size_t each) {
  return static_cast<unsigned>((total + each - 1) / each);
}

}  // namespace collsim
