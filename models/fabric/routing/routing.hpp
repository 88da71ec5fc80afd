#pragma once

#include <vector>

#include "models/base/hash.hpp"
#include "models/fabric/route.hpp"
#include "models/system/system.hpp"

namespace collsim {

// The routing that fabric.routing and its related keys select.
struct Routing {
  // In the order of the key's choices, after auto.
  enum Engine : std::uint8_t {
    dmodk,
    minhop,
    updown,
    dimension_order,
    ecmp,
    adaptive,
    minimal,
    valiant
  };

  Engine engine = dmodk;
  double efficiency = 1;  // of adaptive and Valiant routing
  // Back-pressure follows a route from switch to switch, so its links must join up.
  bool needs_connected_hops = false;

  // "auto" selects the first of `offered`. `fabric` is such as "a torus", for the error message.
  static Routing of(const System& system, const std::vector<Engine>& offered,
                    std::string_view fabric);
  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] bool spreads() const { return engine == adaptive || engine == valiant; }
  void warn_unused_keys(const System& system, Warnings& warnings) const;
};

// ECMP's hash, which is the same for all messages between two adapters that have one entropy.
constexpr std::uint64_t hash_of(Port from, Port to, std::uint64_t seed) {
  const auto bits = [](Port port) {
    return std::uint64_t{port.entropy} << 32U | static_cast<std::uint64_t>(port.node) << 8U |
           static_cast<std::uint64_t>(port.rail);
  };
  return hash_mix(hash_mix(seed, bits(from)), bits(to));
}

}  // namespace collsim
