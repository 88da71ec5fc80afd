// A hypercube is a torus whose sides are 2, and a star is a torus with no dimensions.
#include "models/base/errors.hpp"
#include "models/fabric/params.hpp"
#include "models/fabric/shapes/topology.hpp"

namespace collsim {
namespace {

constexpr int longest_side = 4096;
constexpr std::size_t max_switches = std::size_t{1} << 24;

// Switch numbers vary fastest along the first dimension. Cables are numbered dimension by
// dimension.
class Torus final : public Topology {
 public:
  Torus(std::string description, const std::vector<unsigned>& sides, unsigned hosts, unsigned rails)
      : description_(std::move(description)), hosts_(hosts), rails_(rails) {
    for (const unsigned length : sides) {
      if (length > 1) sides_.push_back({length, switches_, 0});
      switches_ *= length;
    }
    for (Side& side : sides_) {
      side.first_cable = cables_;
      cables_ += side.length == 2 ? switches_ / 2 : switches_;
    }
  }

  [[nodiscard]] std::string describe() const override { return description_; }
  [[nodiscard]] std::size_t switches() const override { return switches_; }
  [[nodiscard]] std::size_t cables() const override { return cables_; }
  [[nodiscard]] std::size_t max_ports() const override {
    std::size_t ports = std::size_t{hosts_} * rails_;
    for (const Side& side : sides_) ports += side.length == 2 ? 1 : 2;
    return ports;
  }
  [[nodiscard]] std::vector<int> torus_dimensions() const override {
    std::vector<int> lengths;
    lengths.reserve(sides_.size());
    for (const Side& side : sides_) lengths.push_back(static_cast<int>(side.length));
    return lengths;
  }
  [[nodiscard]] std::optional<int> position_of(NodeId node) const override {
    if (sides_.empty()) return std::nullopt;
    return static_cast<int>(switch_of({node}));
  }
  [[nodiscard]] std::string name(Switch chip) const override {
    return fmt::format("switch{}", chip);
  }
  [[nodiscard]] Switch switch_of(Port port) const override {
    return static_cast<unsigned>(port.node) / hosts_;
  }

  void connect(const Connect& cable) const override {
    for (const Side& side : sides_) {
      for (Switch chip = 0; chip < switches_; ++chip) {
        if (side.length > 2 || side.position(chip) == 0) cable(chip, side.step(chip, 1));
      }
    }
  }

  // A path may start with any dimension that differs, and go either way round if the distances tie.
  [[nodiscard]] unsigned paths(Switch from, Switch to) const override {
    const bool ties = std::ranges::any_of(sides_, [&](const Side& side) {
      return side.length > 2 && 2 * side.ahead(from, to) == side.length;
    });
    return sides_between(from, to) * (ties ? 2 : 1);
  }

  void trace(Switch from, Switch to, unsigned index, Path& path) const override {
    const unsigned travelled = sides_between(from, to);
    std::size_t at = 0;
    for (unsigned skipped = 0; sides_[at].ahead(from, to) == 0 || skipped++ < index % travelled;)
      ++at;
    for (; from != to; at = (at + 1) % sides_.size()) {
      const Side& side = sides_[at];
      const unsigned ahead = side.ahead(from, to);
      const bool forwards = 2 * ahead == side.length ? index < travelled : 2 * ahead < side.length;
      while (side.ahead(from, to) != 0) {
        const Switch next = side.step(from, forwards ? 1 : side.length - 1);
        path.push_back(side.link(from, next, forwards));
        from = next;
      }
    }
  }

  [[nodiscard]] unsigned default_path(Switch /*from*/, Switch /*to*/,
                                      Port /*destination*/) const override {
    return 0;
  }

  // The cut is across the longest dimension.
  [[nodiscard]] std::int64_t bisection_order(NodeId node) const override {
    if (sides_.empty()) return 0;
    return std::ranges::max(sides_, {},
                            [](const Side& side) { return std::pair(side.length, side.stride); })
        .position(switch_of({node}));
  }

 private:
  struct Side {
    unsigned length;
    unsigned stride;
    std::size_t first_cable;

    [[nodiscard]] unsigned position(Switch chip) const { return chip / stride % length; }
    [[nodiscard]] unsigned ahead(Switch from, Switch to) const {
      return (position(to) + length - position(from)) % length;
    }
    [[nodiscard]] Switch step(Switch chip, unsigned distance) const {
      return chip - position(chip) * stride + (position(chip) + distance) % length * stride;
    }
    [[nodiscard]] std::size_t link(Switch from, Switch to, bool forwards) const {
      if (length > 2) return forwards ? 2 * (first_cable + from) : 2 * (first_cable + to) + 1;
      return 2 * (first_cable + std::size_t{from / (2 * stride)} * stride + from % stride) +
             position(from);
    }
  };

  [[nodiscard]] unsigned sides_between(Switch from, Switch to) const {
    return static_cast<unsigned>(
        std::ranges::count_if(sides_, [&](const Side& side) { return side.ahead(from, to) != 0; }));
  }

  std::string description_;
  unsigned hosts_;
  unsigned rails_;
  std::vector<Side> sides_;
  unsigned switches_ = 1;
  std::size_t cables_ = 0;
};

std::vector<unsigned> most_cubic_box(unsigned switches) {
  std::vector<unsigned> sides{1, 1, 1};
  for (std::size_t side = 0; sides[0] * sides[1] * sides[2] < switches; ++side) ++sides[side % 3];
  return sides;
}

std::vector<unsigned> sides_given(const System& system) {
  std::vector<unsigned> sides;
  std::size_t switches = 1;
  for (const std::string& item : system.get(param::dimensions)) {
    const std::string text = lowercase(item);
    for (const std::string_view side : split(text, 'x')) {
      sides.push_back(
          static_cast<unsigned>(reading(system.cite(param::dimensions.key) + " has a side that",
                                        [&] { return parse_integer(side, 1, longest_side); })));
      switches *= sides.back();
      if (switches <= max_switches) continue;
      throw InputError("{} makes more than the limit of {} switches.",
                       system.cite(param::dimensions.key), max_switches);
    }
  }
  return sides;
}

}  // namespace

std::unique_ptr<Topology> make_torus(const System& system, Topology::Size size,
                                     Routing /*routing*/) {
  const auto hosts = static_cast<unsigned>(system.get(param::hosts_per_switch));
  std::vector<unsigned> sides = sides_given(system);
  if (sides.empty()) sides = most_cubic_box(divide_up(size.nodes, hosts));
  std::string shape;
  for (const unsigned side : sides) shape += fmt::format("{}{}", shape.empty() ? "" : "x", side);
  auto torus =
      std::make_unique<Torus>(fmt::format("{} torus, {} per switch", shape, counted(hosts, "node")),
                              sides, hosts, size.rails);
  if (torus->switches() * hosts < size.nodes) {
    throw InputError("{} is {}, which holds {} at {} per switch, but the job needs {}.",
                     system.cite(param::dimensions.key), shape,
                     counted(torus->switches() * hosts, "node"), hosts, size.nodes);
  }
  return torus;
}

std::unique_ptr<Topology> make_hypercube(const System& system, Topology::Size size,
                                         Routing /*routing*/) {
  const auto hosts = static_cast<unsigned>(system.get(param::hosts_per_switch));
  std::vector<unsigned> sides;
  while (std::size_t{hosts} << sides.size() < size.nodes) sides.push_back(2);
  return std::make_unique<Torus>(
      fmt::format("hypercube of {}, {} per switch", counted(sides.size(), "dimension"),
                  counted(hosts, "node")),
      sides, hosts, size.rails);
}

std::unique_ptr<Topology> make_star(const System& /*system*/, Topology::Size size,
                                    Routing /*routing*/) {
  return std::make_unique<Torus>("one switch", std::vector<unsigned>{}, size.nodes, size.rails);
}

}  // namespace collsim
