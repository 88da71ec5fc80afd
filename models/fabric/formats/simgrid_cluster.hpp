#pragma once

#include "models/base/xml_document.hpp"
#include "models/fabric/graph.hpp"

namespace collsim {

// The attributes of SimGrid's elements. A bare number is in bytes a second, or in seconds.
struct SimgridAttributes {
  enum class Policy : std::uint8_t { splitduplex, shared, fatpipe };

  const XmlDocument& document;
  pugi::xml_node element;

  [[nodiscard]] bool has(const char* name) const {
    return *element.attribute(name).value() != '\0';
  }
  [[nodiscard]] Bandwidth bandwidth(const char* name) const;
  // Zero if absent.
  [[nodiscard]] Time latency(const char* name) const;
  [[nodiscard]] Policy policy(const char* name, Policy default_value) const;
};

// What the routes between clusters need to know of a <cluster>.
struct SimgridCluster {
  enum class Topology : std::uint8_t { flat, torus, fat_tree, dragonfly };

  Topology topology = Topology::flat;
  std::size_t switches = 0;
  std::size_t router = 0;  // only in a flat cluster
  std::optional<std::size_t> backbone{};
};

// `switches` is how many the graph has already.
SimgridCluster add_simgrid_cluster(const SimgridAttributes& cluster, std::size_t switches,
                                   FabricGraph& graph);

}  // namespace collsim
