// A fabric as a real one is cabled. It holds a Boost.Graph, so only fabric/ should include it.
#pragma once

#include <boost/graph/adjacency_list.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/units/units.hpp"

namespace collsim {

// Adapters do not forward, so each of their ports is a vertex of its own.
struct Device {
  // A service is routed to, but runs no ranks: a SHARP aggregation node, or a router.
  enum class Kind : std::uint8_t { switch_chip, adapter_port, service_port };

  Kind kind = Kind::switch_chip;
  std::string id;  // the same for all ports of an adapter
  std::string description;
  std::uint64_t guid = 0;
  int line = 0;
};

struct Cable {
  std::size_t index = 0;
  // Link 2 * index leaves the edge's source, the first end, and the next link leaves its target.
  int first_port = 0;
  int second_port = 0;
  std::optional<Bandwidth> rate;
};

using FabricGraph =
    boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS, Device, Cable>;

// A cable as seen from one of its ends.
struct Exit {
  int port = 0;
  std::size_t peer = 0;
  std::size_t link = 0;
};

// For each device, in port order. A cable from a switch to itself leads nowhere, and is left out.
std::vector<std::vector<Exit>> exits_of(const FabricGraph& graph);

}  // namespace collsim
