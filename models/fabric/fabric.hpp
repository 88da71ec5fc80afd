#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "models/fabric/route.hpp"

namespace collsim {

// Where a node's adapter meets the fabric.
struct Port {
  NodeId node{};
  int rail = 0;
};

// The cables and switches between nodes, and how they route.
class Fabric {
 public:
  struct Census {
    std::int64_t nodes = 0;
    std::int64_t switches = 0;
    std::int64_t cables = 0;
  };
  // Nodes that reach each other without leaving their leaf switches. Only selection uses it.
  struct LeafGroup {
    int nodes = std::numeric_limits<int>::max();
    Bandwidth uplinks{};
  };

  virtual ~Fabric() = default;
  [[nodiscard]] virtual std::string describe() const = 0;
  [[nodiscard]] virtual Census census() const = 0;
  [[nodiscard]] virtual LeafGroup leaf_group() const = 0;
  [[nodiscard]] virtual std::size_t links() const = 0;
  [[nodiscard]] virtual Bandwidth bandwidth(LinkId link) const = 0;
  // Adds to `route`. Throws an InputError if there is no way.
  virtual void route(Port from, Port to, Route& route) const = 0;
};

}  // namespace collsim
